"""The audit of an imported layer, and the questions that suspend an import until the user answers."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, Field

from headscarp.errors import HeadscarpError


class Choice(BaseModel):
    """One possible answer to a question."""

    label: str
    answer: dict[str, Any] = Field(description="The body of the `PATCH` that gives this answer.")
    preview: str | None = Field(None, description="What the layer would hold after this answer.")


class ValueGroup(BaseModel):
    """The records or cells that share one value of a label."""

    value: str
    count: int


class LabelCandidate(BaseModel):
    """An attribute, or a raster's codes, any of whose values can be sent in `landslide_value`."""

    field: str | None = Field(description="The `field` to send with them. Null for a raster.")
    groups: list[ValueGroup]


class Question(BaseModel):
    """An ambiguity in a layer's files that the user must resolve by setting options."""

    code: str
    text: str
    options: list[str] = Field(description="The layer's options that answer it.")
    choices: list[Choice] = []
    likely: dict[str, Any] | None = Field(None, description="The most likely answer, where there is one.")
    label_candidates: list[LabelCandidate] = Field([], description="Given if the question is about labels.")


class Audit(BaseModel):
    """What an import read, assumed, repaired and dropped, and its unanswered question if it has one."""

    read: list[str] = []
    assumed: list[str] = []
    repaired: list[str] = []
    dropped: list[str] = []
    question: Question | None = None


class AmbiguousInputError(HeadscarpError):
    """The input has several interpretations, and the user must answer `question` to select one."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.code, question.text)
        self.question = question


def create_ambiguity_error(
    code: str,
    text: str,
    option: str,
    choices: Iterable[tuple[str, Any] | tuple[str, Any, str]] = (),
    likely: Any = None,
) -> AmbiguousInputError:
    """Create the error for a question with `code` and `text` that is answered by setting the layer option `option`.

    `choices` are (label, option value) or (label, option value, preview) tuples. `likely` is the value that the data
    supports, if there is one. Clients accept it without a user's review, so it must never be a guess.
    """
    return AmbiguousInputError(
        Question(
            code=code,
            text=text,
            options=[option],
            choices=[
                Choice(label=choice[0], answer={option: choice[1]}, preview=choice[2] if len(choice) == 3 else None)
                for choice in choices
            ],
            likely=None if likely is None else {option: likely},
        )
    )
