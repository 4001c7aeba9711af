"""Describe the layer versions that studies read, and the differences between two studies."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sqlalchemy.orm import Session

from headscarp_backend.features.layers.service import list_project_layers
from headscarp_backend.features.layers.versions import is_same_data
from headscarp_backend.features.studies.schemas import LayerDifference, Source, StudyComparison, ValueDifference
from headscarp_backend.storage.orm import LayerInputRecord, LayerRecord, LayerVersionRecord, StudyOrScenario

# These settings hold ids of layers, whose effect the layers' own differences show.
_LAYER_SETTINGS = {"factors", "inventories", "grid_layer"}
_SUMMARY_FIELDS = {"mapped_cells", "unsurveyed_cells", "landslides", "non_landslides", "factors"}

type _LayersById = dict[uuid.UUID | None, LayerRecord]


def list_study_sources(session: Session, study: StudyOrScenario) -> list[Source]:
    """Describe each layer version that `study` read, and what has since become of its layer."""
    layers = _load_layers(session, study)
    return [_build_source(layer_input, layers) for layer_input in study.inputs]


def compare_studies(session: Session, first: StudyOrScenario, second: StudyOrScenario) -> StudyComparison:
    """List the layers, settings and counts in which `first` and `second` differ. Layers are compared by their data."""
    layers = _load_layers(session, first)
    differences = []
    for first_input, second_input in _pair_inputs(first.inputs, second.inputs):
        sources = [item and _build_source(item, layers) for item in (first_input, second_input)]
        if not first_input or not second_input:
            change = "only_first" if first_input else "only_second"
            differences.append(LayerDifference(change=change, first=sources[0], second=sources[1], details=[]))
        elif not is_same_data(first_input.version, second_input.version):
            details = _find_differences(*(_describe_version(item.version) for item in (first_input, second_input)))
            differences.append(LayerDifference(change="changed", first=sources[0], second=sources[1], details=details))
    settings = (
        study.settings.model_dump(mode="json", exclude=_LAYER_SETTINGS) | {"grid": study.grid.model_dump(mode="json")}
        for study in (first, second)
    )
    summaries = [study.summary.model_dump(include=_SUMMARY_FIELDS) for study in (first, second) if study.summary]
    return StudyComparison(
        layers=differences,
        settings=_find_differences(*settings),
        counts=_find_differences(*summaries) if len(summaries) == 2 else [],
    )


def _load_layers(session: Session, study: StudyOrScenario) -> _LayersById:
    return {layer.id: layer for layer in list_project_layers(session, study.project_id)}


def _build_source(layer_input: LayerInputRecord, layers: _LayersById) -> Source:
    version = layer_input.version
    latest = layer.version if (layer := layers.get(version.layer_id)) else None
    return Source(
        version_id=version.id,
        role=version.role,
        name=layer_input.factor_name or version.name,
        layer_id=version.layer_id,
        layer_name=version.name,
        version=version.number,
        imported_at=version.created_at,
        state="deleted" if not latest else "current" if is_same_data(version, latest) else "replaced",
        latest_name=latest.name if latest else None,
        latest_version=latest.number if latest else None,
    )


def _pair_inputs(
    first: Sequence[LayerInputRecord], second: Sequence[LayerInputRecord]
) -> Iterator[tuple[LayerInputRecord | None, LayerInputRecord | None]]:
    """Pair the inputs that have the same data, then those of the same layer, then those with one role and name."""
    matchers: list[Callable[[LayerInputRecord, LayerInputRecord], bool]] = [
        lambda left, right: is_same_data(left.version, right.version),
        lambda left, right: left.version.layer_id is not None and left.version.layer_id == right.version.layer_id,
        lambda left, right: (
            left.version.role == right.version.role
            and (left.factor_name or left.version.name) == (right.factor_name or right.version.name)
        ),
    ]
    unpaired_first, unpaired_second = list(first), list(second)
    for is_match in matchers:
        for left in list(unpaired_first):
            if match := next((right for right in unpaired_second if is_match(left, right)), None):
                unpaired_first.remove(left)
                unpaired_second.remove(match)
                yield left, match
    yield from ((left, None) for left in unpaired_first)
    yield from ((None, right) for right in unpaired_second)


def _describe_version(version: LayerVersionRecord) -> dict[str, Any]:
    return {
        "role": version.role,
        "checksums": sorted((version.checksums or {}).values()),
        "options": version.options.model_dump(mode="json", exclude={"name"}),
        **version.contents.model_dump(mode="json", include={"kind", "counts", "value_range", "bounds"}),
        "classes": [label for _, label in version.contents.labels],
    }


def _find_differences(first: Any, second: Any, *, field: str = "") -> list[ValueDifference]:
    """List the values that differ between two JSON objects, by their dotted paths under `field`."""
    if not (isinstance(first, dict) and isinstance(second, dict)):
        return [] if first == second else [ValueDifference(field=field, first=first, second=second)]
    return [
        difference
        for key in first | second
        for difference in _find_differences(first.get(key), second.get(key), field=f"{field}.{key}" if field else key)
    ]
