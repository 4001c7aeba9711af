"""Offset pagination for routes that return lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Request, Response
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session


@dataclass
class Paginator:
    """Applies the `limit` and `offset` query parameters, and sets the `X-Total-Count` and `Link` headers."""

    request: Request
    response: Response
    limit: Annotated[int | None, Query(ge=1, le=1000, description="The most items to give.")] = None
    offset: Annotated[int, Query(ge=0, le=2**31, description="How many to skip.")] = 0

    def paginate_query[Row](self, session: Session, query: Select[Row]) -> Sequence[Row]:
        """Run `query` in `session`, and return the requested page of its rows."""
        rows = session.scalars(
            query.limit(self.limit).offset(self.offset) if self.limit or self.offset else query
        ).all()
        if len(rows) != self.limit and (rows or not self.offset):
            # This is the last page, so it gives the count.
            self._set_headers(self.offset + len(rows))
        else:
            self._set_headers(session.scalars(select(func.count()).select_from(query.order_by(None).subquery())).one())
        return rows

    def paginate_sequence[Row](self, items: Sequence[Row]) -> Sequence[Row]:
        """Return the requested page of `items`, for a list that cannot be filtered in SQL."""
        self._set_headers(len(items))
        return items[self.offset :][: self.limit]

    def _set_headers(self, total_count: int) -> None:
        self.response.headers["X-Total-Count"] = str(total_count)
        if self.limit and self.offset + self.limit < total_count:
            next_url = self.request.url.include_query_params(offset=self.offset + self.limit)
            self.response.headers["Link"] = f'<{next_url.path}?{next_url.query}>; rel="next"'


Pagination = Annotated[Paginator, Depends()]
