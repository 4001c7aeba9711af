"""Errors that are shown to users. Each has a stable code, and a detail that names the cause and the remedy."""


class HeadscarpError(Exception):
    """The base class of errors that are safe to show to a user.

    `code` is a stable identifier for programs, and `detail` is the message for people.
    """

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class InputError(HeadscarpError):
    """The input files or the settings cannot produce a result."""


class LimitError(HeadscarpError):
    """The input exceeds a documented size limit."""


def create_no_index_error() -> InputError:
    """Create the error for a model that predicts a non-finite susceptibility index for a valid cell."""
    return InputError("no_index", "The model gave some cells no index: its training diverged. Change its settings.")
