"""Start scenarios, which apply a trained model to changed layers."""

import uuid
from collections.abc import Sequence

from sqlalchemy.orm import Session

from headscarp.errors import InputError
from headscarp.factors import check_setting_factor_names
from headscarp.results import MODEL_FILE
from headscarp_backend.features.layers.selection import LayerInput, list_layer_inputs, list_terrain_factor_names
from headscarp_backend.features.layers.service import get_ready_version
from headscarp_backend.features.maps.files import get_map_file
from headscarp_backend.features.maps.readiness import get_model_provenance
from headscarp_backend.features.maps.service import create_map, set_map_inputs
from headscarp_backend.features.studies.class_matching import match_class_labels
from headscarp_backend.features.studies.inputs import check_single_dem
from headscarp_backend.features.studies.numbering import allocate_study_number
from headscarp_backend.features.studies.queries import get_map_owner
from headscarp_backend.features.studies.schemas import Changes
from headscarp_backend.jobs.payloads import ScenarioPayload
from headscarp_backend.storage.orm import LayerRecord, MapRecord, ScenarioRecord, StudyOrScenario
from headscarp_backend.storage.projects import lock_project
from headscarp_backend.storage.schemas.maps import MapProvenance
from headscarp_backend.storage.schemas.provenance import ChangedLayer, ScenarioOrigin


def start_scenario(session: Session, source_map: MapRecord, changes: Changes) -> ScenarioRecord:
    """Create a scenario that applies the model of `source_map` to its inputs with `changes`, and queue its job."""
    project_id = source_map.project_id
    lock_project(session, project_id)
    model = get_model_provenance(source_map)
    get_map_file(session, source_map, MODEL_FILE)
    source = get_map_owner(session, source_map)
    assert source.summary

    source_inputs = list_layer_inputs(source_map.inputs)
    for name in changes.replace.keys() & list_terrain_factor_names(source_inputs, source.settings.terrain):
        raise InputError("derived_factor", f"“{name}” comes from the DEM. To change it, give a new DEM as dem.")
    check_setting_factor_names([*changes.replace, *changes.add], source.summary.factors, "The request")
    factor_inputs = _change_factor_inputs(session, project_id, source_inputs, changes)
    dem_inputs = _change_dem_inputs(session, project_id, source_inputs, changes)
    other_inputs = [layer for layer in source_inputs if layer.factor_name is None and layer.version.role != "dem"]

    origin = _build_origin(source, source_map, source_inputs, [*dem_inputs, *factor_inputs], changes)
    _reserve_changed_layers(session, origin, changes)

    scenario_id = uuid.uuid4()
    number = allocate_study_number(session, project_id)
    provenance = MapProvenance(
        kind="scenario",
        label=model.settings.name,
        model=model.model_copy(update={"study_id": scenario_id}),
        origin=origin.description,
    )
    map = create_map(session, project_id, source_map.grid, provenance)
    set_map_inputs(map, [*dem_inputs, *factor_inputs, *other_inputs])
    single_model = {"models": [model.settings], "intervals": [model.intervals]}
    scenario = ScenarioRecord(
        id=scenario_id,
        number=number,
        name=changes.name,
        origin=origin,
        project_id=project_id,
        job=ScenarioPayload(scenario_id=scenario_id).enqueue(session, project_id, f"Scenario {number}"),
        map=map,
        source_map_id=source_map.id,
        settings=source.settings.model_copy(update=single_model | dict.fromkeys(("preset", "ahp", "factors"))),
        summary=source.summary,
    )
    session.add(scenario)
    return scenario


def _build_origin(
    source: StudyOrScenario,
    source_map: MapRecord,
    source_inputs: Sequence[LayerInput],
    inputs: Sequence[LayerInput],
    changes: Changes,
) -> ScenarioOrigin:
    """Describe a scenario that reads `inputs`, relative to the run that trained the model of `source_map`."""
    origin = source.origin if isinstance(source, ScenarioRecord) else None
    origin = origin or ScenarioOrigin(
        run_id=source_map.id,
        run_label=source_map.provenance.label,
        study_id=source.id,
        study_number=source.number,
        changes=[],
        trained_layer_ids=[layer.version.layer_id for layer in source_inputs if layer.version.layer_id],
    )
    earlier_keys = {(layer.factor_name, layer.version.id) for layer in source_inputs}
    keys = {(layer.factor_name, layer.version.id) for layer in inputs}
    new_changes = [
        ChangedLayer(
            factor=layer.factor_name,
            action="add" if changes.add.get(layer.factor_name or "") == layer.version.layer_id else "replace",
            layer_id=layer.version.layer_id,
            layer_name=layer.version.name,
            version_id=layer.version.id,
        )
        for layer in inputs
        if (layer.factor_name, layer.version.id) not in earlier_keys
    ]
    remaining_changes = [change for change in origin.changes if (change.factor, change.version_id) in keys]
    return origin.model_copy(update={"changes": remaining_changes + new_changes})


def _reserve_changed_layers(session: Session, origin: ScenarioOrigin, changes: Changes) -> None:
    """Keep the layers in `changes` out of later studies, unless the model was trained on a version of them."""
    for layer_id in {*changes.replace.values(), *changes.add.values(), *changes.dem} - {*origin.trained_layer_ids}:
        session.get_one(LayerRecord, layer_id).is_scenario_only = True


def _change_factor_inputs(
    session: Session, project_id: uuid.UUID, inputs: Sequence[LayerInput], changes: Changes
) -> list[LayerInput]:
    """Return the factor layers among `inputs`, after `changes.replace` and `changes.add`."""
    roles = {layer.factor_name: layer.version.role for layer in inputs}
    factor_inputs = [layer for layer in inputs if layer.factor_name and layer.factor_name not in changes.replace]
    for name, layer_id in changes.replace.items():
        allowed_roles = ("features",) if roles[name] == "features" else ("factor", "imagery")
        version = get_ready_version(session, project_id, layer_id, *allowed_roles)
        original = next(layer for layer in inputs if layer.factor_name == name)
        factor_inputs.append(LayerInput(version, name, match_class_labels(version, original)))
    for name, layer_id in changes.add.items():
        if roles.get(name) != "features":
            raise InputError("not_a_distance", f"“{name}” is not measured to features, so it can only be replaced.")
        factor_inputs.append(LayerInput(get_ready_version(session, project_id, layer_id, "features"), name))
    return factor_inputs


def _change_dem_inputs(
    session: Session, project_id: uuid.UUID, inputs: Sequence[LayerInput], changes: Changes
) -> list[LayerInput]:
    """Return the tiles of `changes.dem`, or the DEM tiles among `inputs` if it is empty."""
    dem_inputs = [layer for layer in inputs if layer.version.role == "dem"]
    if not changes.dem:
        return dem_inputs
    if not dem_inputs:
        raise InputError("no_dem", "The run had no DEM. Give its factors' new layers as replace.")
    tiles = [get_ready_version(session, project_id, layer_id, "dem") for layer_id in changes.dem]
    check_single_dem(tiles)
    return [LayerInput(tile) for tile in tiles]
