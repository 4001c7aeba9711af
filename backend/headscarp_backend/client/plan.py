"""The batch plan: the layers to upload, the study to run and what to publish, as `headscarp.toml` specifies them."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import to_jsonable_python

from headscarp.errors import InputError
from headscarp.readers.options import LayerOptions, LayerRole, ShortText
from headscarp.readers.sidecars import collect_with_sidecars
from headscarp_backend.storage.schemas.printing import SheetSettings
from headscarp_backend.storage.schemas.publications import Terms
from headscarp_backend.storage.schemas.study_settings import StudySettings

PLAN_FILENAME = "headscarp.toml"


def _wrap_single_path(value: object) -> object:
    return [value] if isinstance(value, str) else value


class UploadEntry(LayerOptions):
    """An entry of a plan that becomes one upload."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    file: Annotated[list[str], BeforeValidator(_wrap_single_path), Field(min_length=1)]

    @property
    def title(self) -> str:
        """The entry's file names, for messages."""
        return ", ".join(self.file)

    def to_form_fields(self) -> dict[str, Any]:
        """Return the entry's options as the fields of a multipart form."""
        fields = self.model_dump(exclude={"file"}, exclude_none=True)
        return fields | ({"class_names": json.dumps(self.class_names)} if self.class_names else {})


class LayerEntry(UploadEntry):
    """One `[[layers]]` entry of a plan."""

    role: LayerRole
    keep_both: bool | None = None
    """Whether the layer adds to another that it nearly copies."""


class CheckEntry(UploadEntry):
    """One `[[checks]]` entry of a plan: sites to check against the publication."""

    districts: str | None = None
    """The file of a layer with the role `zones`."""


class PublishEntry(Terms):
    """The `[publish]` table of a plan: the terms of a publication, in which layers are given by their files."""

    run: int = Field(1, ge=1)
    """The number of the study's run to publish."""
    exposure_layers: list[str] | None = None  # type: ignore[assignment]
    district_layer: str | None = None  # type: ignore[assignment]


class BatchPlan(BaseModel):
    """The contents of a plan's TOML file."""

    model_config = ConfigDict(extra="forbid")

    name: ShortText | None = None
    layers: list[LayerEntry] = Field(min_length=1)
    study: dict[str, Any] = {}
    """The study's settings in the API's format, except that `grid_layer` is a file name and not a layer id."""
    publish: PublishEntry | None = None
    checks: list[CheckEntry] = []
    sheets: list[SheetSettings] = []


def read_plan(path: Path) -> BatchPlan:
    """Read the TOML file at `path`, and raise `InputError` for any fault that can be found without a server."""
    try:
        document = to_jsonable_python(tomllib.loads(path.read_text("utf-8-sig")))
    except UnicodeDecodeError:
        raise _create_plan_error(
            path, "It is not UTF-8 text. Give a TOML file that is saved as UTF-8, or a directory."
        ) from None
    except tomllib.TOMLDecodeError as error:
        raise _create_plan_error(
            path, f"It is not valid TOML: {error}. Put text in quotes, and write paths with /."
        ) from None
    plan = _validate_model(BatchPlan, document, path)
    if "factors" in plan.study:
        raise _create_plan_error(
            path, "study.factors: Every factor under [[layers]] is used. Remove those that you do not want."
        )
    if "grid_layer" in plan.study and [plan.study["grid_layer"]] not in [entry.file for entry in plan.layers]:
        raise _create_plan_error(path, "study.grid_layer: Give the file of one of the [[layers]].")
    _validate_model(StudySettings, plan.study | {"grid_layer": None}, path, "study")
    _check_publication_entries(plan, path)
    entries = [*plan.layers, *plan.checks]
    for index, entry in enumerate(entries):
        if missing_files := [name for name in entry.file if not (path.parent / name).is_file()]:
            raise _create_plan_error(
                path, f"There is no file {missing_files[0]!r}. Paths start from {path.parent.resolve()}."
            )
        if entry in entries[:index]:
            raise _create_plan_error(path, f"{entry.title} is listed twice with the same settings. Remove one.")
    return plan


def _check_publication_entries(plan: BatchPlan, path: Path) -> None:
    if not plan.publish:
        if plan.checks or plan.sheets:
            raise _create_plan_error(path, "[[checks]] and [[sheets]] need a publication. Add the line [publish].")
        return
    references = [
        ("publish.district_layer", plan.publish.district_layer, ["zones"]),
        *(("publish.exposure_layers", file, ["zones", "features"]) for file in plan.publish.exposure_layers or ()),
        *(("checks.districts", check.districts, ["zones"]) for check in plan.checks),
    ]
    for key, file, roles in references:
        if file is not None and not any(entry.file == [file] and entry.role in roles for entry in plan.layers):
            detail = f"{key}: {file!r} must be the file of one of the [[layers]], with the role {' or '.join(roles)}."
            raise _create_plan_error(path, detail)


def list_entry_files(entry: UploadEntry, input_directory: Path) -> list[Path]:
    """List the files of `entry` and their sidecar files, relative to `input_directory`, without duplicates."""
    paths = []
    for name in entry.file:
        primary_path = input_directory / name
        paths += collect_with_sidecars(primary_path, sorted(primary_path.parent.iterdir()))
    return list(dict.fromkeys(paths))


def format_toml_lines(values: Mapping[str, object]) -> list[str]:
    """Format the items of `values` that are not None as TOML. JSON scalars and arrays are valid TOML."""
    return [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in values.items() if value is not None]


def format_entry_lines(entry: LayerEntry) -> list[str]:
    """Format `entry` as the lines of a `[[layers]]` table."""
    file = entry.file[0] if len(entry.file) == 1 else entry.file
    return ["[[layers]]", *format_toml_lines({"file": file, "role": entry.role} | entry.model_dump(exclude={"file"}))]


def _validate_model[Model: BaseModel](model: type[Model], values: object, path: Path, *parent_keys: str) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        messages = (
            f"{_format_location((*parent_keys, *issue['loc']))}: {issue['msg']}." for issue in error.errors()[:5]
        )
        raise _create_plan_error(path, " ".join(messages).replace("Value error, ", "")) from None


def _format_location(location: tuple[int | str, ...]) -> str:
    return "".join(f" (number {key + 1})" if isinstance(key, int) else f".{key}" for key in location).lstrip(".")


def _create_plan_error(path: Path, detail: str) -> InputError:
    return InputError("bad_plan", f"{path}: {detail}")
