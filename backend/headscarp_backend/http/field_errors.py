"""Describe a request's validation errors field by field."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from headscarp_backend.errors import FieldError

_MAX_ERRORS = 50
_REQUEST_PARTS = ("body", "query", "path", "header")
_MESSAGES_BY_TYPE = {
    "missing": "This is required",
    "extra_forbidden": "There is no such setting",
    "greater_than": "Must be more than {gt}",
    "greater_than_equal": "Must be at least {ge}",
    "less_than": "Must be less than {lt}",
    "less_than_equal": "Must be at most {le}",
    "literal_error": "Must be {expected}",
    "string_too_short": "Must not be empty",
    "string_too_long": "Must have at most {max_length} characters",
    "string_pattern_mismatch": "Holds a character that is not allowed",
    "too_short": "Needs at least {min_length}",
    "too_long": "Can have at most {max_length}",
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "Must be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), "Must be a number"),
    **dict.fromkeys(("date_type", "date_parsing", "date_from_datetime_parsing"), "Must be a date, such as 2020-12-31"),
}


def describe_field_errors(issues: Sequence[Mapping[str, Any]]) -> list[FieldError]:
    """Convert pydantic's `issues` to one sentence for each field, without the names of types."""
    messages: dict[str, str] = {}
    for issue in issues[:_MAX_ERRORS]:
        template = _MESSAGES_BY_TYPE.get(issue["type"])
        message = template.format_map(issue.get("ctx", {})) if template else issue["msg"].removeprefix("Value error, ")
        path = list(issue["loc"][1:] if issue["loc"] and issue["loc"][0] in _REQUEST_PARTS else issue["loc"])
        # A check of several fields is reported on their object. Its message starts with the field at fault.
        first_word = re.split(r"\W", message)[0]
        if issue["type"] == "value_error" and isinstance(issue.get("input"), dict) and first_word in issue["input"]:
            path.append(first_word)
        else:
            message = message[:1].upper() + message[1:]
        field, text = (part.encode(errors="replace").decode() for part in (".".join(map(str, path)), message))
        messages.setdefault(field, text.removesuffix(".") + ".")
    return [FieldError(field=field, message=message) for field, message in messages.items()]
