"""Describe a publication for the documents that it shares with runs."""

from typing import Annotated

from fastapi import Depends, Request

from headscarp.sites.assessment import get_disclaimer
from headscarp_backend.features.accounts.dependencies import PublicOrReadablePublication
from headscarp_backend.features.exports.publication_text import NO_DATA_ACTION, list_status_warnings
from headscarp_backend.features.maps.metadata import MapMetadata, get_base_url, get_map_token
from headscarp_backend.features.publications.service import get_snapshot
from headscarp_backend.http.dependencies import DatabaseSession
from headscarp_backend.storage.orm import PublicationRecord


def build_publication_metadata(
    publication: PublicOrReadablePublication, request: Request, session: DatabaseSession
) -> MapMetadata:
    """Describe `publication`, with URLs at the address of `request`. Raises `GoneError` if it is withdrawn."""
    snapshot = get_snapshot(publication)
    sentences = [
        *list_status_warnings(snapshot),
        get_disclaimer(snapshot),
        NO_DATA_ACTION,
        snapshot.limits,
        f"It is not to be used at scales larger than 1:{snapshot.largest_scale:,}.",
    ]
    return MapMetadata(
        id=publication.id,
        title=format_service_title(publication, f"version {publication.number}"),
        created_at=publication.created_at,
        grid=snapshot.grid.to_grid(),
        styles=["zoning"] * bool(snapshot.zoning) + ["classes"] + ["reach"] * snapshot.has_elevation,
        base_url=get_base_url(request, f"/publications/{publication.id}"),
        token=get_map_token(request, session),
        description=" ".join(sentences),
        is_queryable=True,
    )


def format_service_title(publication: PublicationRecord, version_text: str) -> str:
    """Format the name under which a GIS lists `publication`, whose version is described by `version_text`."""
    snapshot = publication.snapshot
    return f"{snapshot.title} ({version_text}{', from synthetic data' * snapshot.is_synthetic})"


PublicationMetadata = Annotated[MapMetadata, Depends(build_publication_metadata)]
