"""The errors of `headscarp run`, and their exit codes."""

from headscarp.errors import HeadscarpError, InputError, LimitError
from headscarp_backend.errors import UnavailableError
from headscarp_backend.storage.orm import Json


class InputRequiredError(HeadscarpError):
    """The inputs are ambiguous, and the TOML file must specify how to read them."""


_ERROR_TYPE_BY_STATUS = dict.fromkeys((409, 413, 422), InputError) | dict.fromkeys((401, 403, 429), UnavailableError)
_EXIT_CODE_BY_ERROR_TYPE = {InputError: 2, LimitError: 2, InputRequiredError: 3, UnavailableError: 4}


def convert_problem_to_error(problem: Json, subject: str = "") -> HeadscarpError:
    """Convert `problem`, from a response or a failed job, to an exception. `subject` prefixes the message."""
    error_type = _ERROR_TYPE_BY_STATUS.get(problem["status"], HeadscarpError)
    return error_type(problem["code"], f"{subject}: {problem['detail']}" if subject else problem["detail"])


def get_exit_code(error: HeadscarpError) -> int:
    """Return the exit code that `docs/run-command.md` specifies for `error`."""
    return 130 if error.code == "stopped" else _EXIT_CODE_BY_ERROR_TYPE.get(type(error), 1)
