"""Inference of a batch plan from the file names in a directory."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import get_args

from headscarp.errors import InputError
from headscarp.readers.formats import UNSUPPORTED_DATA_SUFFIXES
from headscarp.readers.options import LayerRole
from headscarp.readers.sidecars import is_primary_file
from headscarp_backend.client.errors import InputRequiredError
from headscarp_backend.client.plan import PLAN_FILENAME, BatchPlan, LayerEntry, format_toml_lines
from headscarp_backend.features.tools.file_grouping import infer_role, is_metadata_file

# This file marks a directory as the output of an earlier run, whose maps must not be used as factors.
STUDY_FILENAME = "study.json"
# Layers with one of these roles stay separate. Layers that share any other role are merged.
_REPEATABLE_ROLES = "factor", "features", "zones"


def infer_plan(directory: Path) -> BatchPlan:
    """Build a plan from the data files in `directory`, or raise `InputRequiredError` if any is ambiguous."""
    roles = {
        path.relative_to(directory): infer_role(path.name)
        for path in iter_data_files(directory)
        if not is_metadata_file(path.name)
    }
    if not roles:
        raise InputError("no_inputs", f"{directory} holds no raster, vector file or table that Headscarp reads.")
    ambiguities = {path: reason for path in roles if (reason := _find_ambiguity(directory, path, roles))}
    if ambiguities:
        raise _create_ambiguity_error(directory, roles, ambiguities)
    return BatchPlan(
        layers=[LayerEntry.model_validate({"file": str(path), "role": role}) for path, role in roles.items()]
    )


def format_plan_suggestion(directory: Path, entries: list[list[str]]) -> str:
    """Format `entries`, the TOML lines of each layer, as a plan file for the user to save in `directory`."""
    text = "\n\n".join("\n".join(lines) for lines in entries)
    return f"\nSave this as {directory / PLAN_FILENAME}, settle what its comments ask, and run again.\n\n{text}"


def iter_data_files(directory: Path) -> Iterator[Path]:
    """Yield the data files under `directory` recursively, skipping hidden files and earlier results."""
    if (directory / STUDY_FILENAME).exists():
        return
    for path in sorted(directory.iterdir(), key=lambda path: path.name.lower()):
        if path.name.startswith((".", "~$")):
            continue
        if is_primary_file(path, directory.iterdir()) or path.suffix.lower() in UNSUPPORTED_DATA_SUFFIXES:
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from iter_data_files(path)


def _find_ambiguity(directory: Path, path: Path, roles: Mapping[Path, LayerRole | None]) -> str | None:
    """Return the reason why the use of `path` needs the user's confirmation, or None."""
    role = roles[path]
    other_paths = [other for other in roles if other != path]
    if not is_primary_file(path, (directory / path).parent.iterdir()) or (directory / path).is_dir():
        return "Headscarp does not read it as it is. Convert it (or zip a geodatabase), or remove its entry."
    if same_stem := [str(other) for other in other_paths if other.stem.lower() == path.stem.lower()]:
        return f"It may hold the same data as {', '.join(same_stem)}. If so, keep the entry of only one."
    if not role:
        return f"Its name gives no role. Set role to one of {', '.join(get_args(LayerRole))}; or remove its entry."
    same_role = ", ".join(str(other) for other in other_paths if roles[other] == role)
    if same_role and role not in _REPEATABLE_ROLES:
        return f"It would be joined with {same_role} as the {role}. If it is no part of it, remove its entry."
    return "It is in a subdirectory. If it is not an input, remove its entry." if len(path.parts) > 1 else None


def _create_ambiguity_error(
    directory: Path, roles: Mapping[Path, LayerRole | None], ambiguities: Mapping[Path, str]
) -> InputRequiredError:
    entries = []
    for path, role in roles.items():
        comments = [f"# {ambiguities[path]}"] if path in ambiguities else []
        entries.append(["[[layers]]", *format_toml_lines({"file": str(path), "role": role or ""}), *comments])
    reasons = "".join(f"  {path}: {reason}\n" for path, reason in ambiguities.items())
    return InputRequiredError(
        "ambiguous_inputs",
        f"The files' names do not say what to use:\n{reasons}{format_plan_suggestion(directory, entries)}",
    )
