"""Read the files that a library user names, with the same readers and georeferencing checks as an upload."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from headscarp.errors import InputError
from headscarp.progress import SILENT, Progress
from headscarp.readers.audit import Question
from headscarp.readers.formats import ESRI_GRID_HEADER_NAME
from headscarp.readers.georeferencing_checks import LayerExtent, check_georeferencing
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.layers import read_layers
from headscarp.readers.options import LayerOptions, LayerRole
from headscarp.readers.sidecars import collect_with_sidecars

type FilePath = str | os.PathLike[str]
type LayerArgument = FilePath | Layer | Iterable[FilePath | Layer] | None
"""A path, a `Layer`, several of them, or None. Each path or `Layer` corresponds to one upload."""

_MAX_LISTED_CHOICES = 12


class Layer:
    """An input file, with the role and the options that an upload of it would have.

    `Layer("geology.shp", field="rock")` reads a shapefile and takes the factor's values from one attribute.
    """

    def __init__(self, path: FilePath, *other_paths: FilePath, role: LayerRole | None = None, **options: Any) -> None:
        """Describe the file at `path`. Its sidecar files are found automatically.

        `other_paths` are further tiles or bands of the same layer. `role` defaults to that of the parameter that the
        layer is passed to. `options` are the fields of `LayerOptions`; an invalid one raises `InputError`.
        """
        self.paths = tuple(Path(file_path) for file_path in (path, *other_paths))
        self.role = role
        self.options: LayerOptions = parse_argument(f"Layer({str(path)!r})", LayerOptions, options)

    def __repr__(self) -> str:
        return _format_layer(self, {})


class LayerQuestionError(InputError):
    """A layer is ambiguous or misplaced. The message states the question, and the `Layer` options that answer it."""

    layer: Layer
    question: Question
    """The question, with its choices as dictionaries of options."""


def parse_argument(name: str, annotation: Any, value: object) -> Any:
    """Validate `value` as the type `annotation`. If it is invalid, raise an `InputError` that names the argument."""
    try:
        return TypeAdapter(annotation).validate_python(value)
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, [name, *problem['loc']]))}: {problem['msg']}, got {problem['input']!r}."
            for problem in error.errors()
        ]
        raise InputError("invalid_request", " ".join(problems)) from None


def assign_roles(name: str, argument: LayerArgument, *roles: LayerRole) -> list[tuple[Layer, LayerRole]]:
    """Return the layers in the `argument` called `name`, each with its role, which must be one of `roles`.

    The first of `roles` is the default.
    """
    if argument is None:
        return []
    entries = [argument] if isinstance(argument, str | os.PathLike | Layer) else argument
    layers = [entry if isinstance(entry, Layer) else Layer(entry) for entry in entries]
    for layer in layers:
        if layer.role and layer.role not in roles:
            raise InputError(
                "invalid_request", f"{name} takes layers with the role {' or '.join(map(repr, roles))}, got {layer!r}."
            )
    return [(layer, layer.role or roles[0]) for layer in layers]


def read_inputs(inputs: Sequence[tuple[Layer, LayerRole]], progress: Progress = SILENT) -> list[ImportedLayer]:
    """Read each of `inputs` in its role, and check that they all lie in one area.

    One input can give several layers, such as the bands of a raster. Raises `LayerQuestionError` for the first layer
    that is ambiguous or misplaced.
    """
    # Files are located first, so that a mistyped path fails before any large file is read.
    file_sets = [_collect_files(layer) for layer, _ in inputs]
    sources = []
    imported_layers = []
    for index, ((layer, role), files) in enumerate(zip(inputs, file_sets, strict=True)):
        for imported in read_layers(files, role, layer.options, progress.begin_step(index, len(inputs))):
            sources.append((index, layer))
            imported_layers.append(imported)

    extents = {index: extent for index, layer in enumerate(imported_layers) if (extent := _get_extent(layer))}
    location_questions = dict(zip(extents, check_georeferencing(list(extents.values())), strict=True))
    for index, (source, imported) in enumerate(zip(sources, imported_layers, strict=True)):
        # For a layer with no CRS, the georeferencing check asks the better question: it can suggest another layer's.
        if question := location_questions.get(index) or imported.audit.question:
            raise _make_question_error(source[1], question, has_several_layers=sources.count(source) > 1)
    return imported_layers


def _collect_files(layer: Layer) -> dict[str, Path]:
    """Return the files of `layer` and their sidecars, by the names that they would have in an upload."""
    files: dict[str, Path] = {}
    for path in layer.paths:
        if path.is_dir() and (path.suffix.lower() == ".gdb" or (path / ESRI_GRID_HEADER_NAME).exists()):
            members = {f"{path.name}/{member.name}": member for member in sorted(path.iterdir())}
        elif path.is_file():
            members = {member.name: member for member in collect_with_sidecars(path, sorted(path.parent.iterdir()))}
        else:
            raise InputError("missing_file", f"There is no file at {str(path.absolute())!r}. Check the path.")
        for name, member in members.items():
            if files.setdefault(name, member) != member:
                raise InputError(
                    "invalid_request",
                    f"The files of one layer must have different names, but {layer!r} has two {name}.",
                )
    return files


def _get_extent(layer: ImportedLayer) -> LayerExtent | None:
    """Return the extent of `layer` if it has a CRS, or if a CRS is all that it lacks."""
    question = layer.audit.question
    if layer.bounds and (layer.crs or (question and question.code == "no_crs")):
        return LayerExtent(layer.name, layer.role, layer.options, layer.bounds, layer.crs, layer.is_vector)
    return None


def _make_question_error(layer: Layer, question: Question, *, has_several_layers: bool) -> LayerQuestionError:
    lines = [question.text, f"To answer, set {', '.join(question.options)} in {layer!r}."]
    if question.choices:
        lines.append("The choices are:")
    for choice in question.choices[:_MAX_LISTED_CHOICES]:
        remark = " (most likely)" if choice.answer == question.likely else ""
        preview = f". {choice.preview}" if choice.preview else ""
        lines.append(f"  {_format_layer(layer, choice.answer)}  # {choice.label}{remark}{preview}")
    if len(question.choices) > _MAX_LISTED_CHOICES:
        lines.append(f"This error's question.choices lists all {len(question.choices)} of them.")
    if has_several_layers:
        lines.append(
            "An option applies to every layer that these files hold. To set it for only one, pass a separate Layer "
            "for each band, source or index."
        )
    error = LayerQuestionError(question.code, "\n".join(lines))
    error.layer = layer
    error.question = question
    return error


def _format_layer(layer: Layer, added_options: dict[str, Any]) -> str:
    """Return the Python expression that creates `layer` with `added_options`."""
    keywords = {"role": layer.role} | layer.options.model_dump() | added_options
    arguments = [repr(str(path)) for path in layer.paths]
    arguments += [f"{name}={value!r}" for name, value in keywords.items() if value is not None]
    return f"Layer({', '.join(arguments)})"
