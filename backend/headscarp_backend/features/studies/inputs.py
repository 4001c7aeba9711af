"""Select the layer versions and the grid that a study reads."""

import uuid
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy.orm import Session

from headscarp.errors import InputError
from headscarp.formatting import format_quoted_names
from headscarp.grids.grid import Grid
from headscarp.readers.options import INVENTORY_ROLES
from headscarp.workflow.layer_selection import find_overlapping_dems
from headscarp_backend.errors import ConflictError
from headscarp_backend.features.layers.selection import (
    FACTOR_ROLES,
    compute_combined_grid,
    describe_layers,
    filter_by_role,
    select_grid_versions,
)
from headscarp_backend.features.layers.service import (
    create_question_error,
    get_copy_question,
    get_layer_role,
    list_project_layers,
    list_ready_versions,
    require_ready_version,
)
from headscarp_backend.storage.orm import LayerRecord, LayerVersionRecord
from headscarp_backend.storage.projects import lock_project
from headscarp_backend.storage.schemas.provenance import OmittedLayer
from headscarp_backend.storage.schemas.study_settings import InputSettings, StudySettings


class StudyInputs(NamedTuple):
    """The layer versions that a study reads, its grid, and the project's layers that it leaves out."""

    versions: list[LayerVersionRecord]
    grid: Grid
    omitted_layers: list[OmittedLayer]


def select_study_inputs(session: Session, project_id: uuid.UUID, settings: InputSettings) -> StudyInputs:
    """Lock the project, and return the layer versions and the grid that `settings` selects from it.

    Raises:
        InputError: `settings` names a layer that is not one of the project's factors or inventories.
        ConflictError: A selected layer is not ready, DEMs overlap, or there is no inventory, factor or raster.
    """
    lock_project(session, project_id)
    unread_roles = {"zones", "slope_units"}
    if not isinstance(settings, StudySettings):
        unread_roles.add("existing_map")
    elif settings.units == "slope_units":
        unread_roles.remove("slope_units")
    layers = [layer for layer in list_project_layers(session, project_id) if get_layer_role(layer) not in unread_roles]
    roles = {layer.id: get_layer_role(layer) for layer in layers}
    for layer_id in [*(settings.factors or ()), settings.grid_layer]:
        if layer_id and roles.get(layer_id) not in FACTOR_ROLES:
            raise InputError("unknown_layer", f"Layer {layer_id} is not one of this project's factors.")
    for layer_id in settings.inventories or ():
        if roles.get(layer_id) not in INVENTORY_ROLES:
            raise InputError("unknown_layer", f"Layer {layer_id} is not one of this project's inventories.")
    selected_layers, omitted_layers = _partition_layers(layers, settings)
    versions = [require_ready_version(layer) for layer in selected_layers]
    if not filter_by_role(versions, "inventory"):
        raise ConflictError(
            "no_inventory", "The project has no landslide inventory. Upload one with the role inventory."
        )
    factor_versions = filter_by_role(versions, *FACTOR_ROLES)
    if all(version.role == "dem" and not settings.terrain.factors for version in factor_versions):
        raise ConflictError("no_factors", "The study has no factor. Upload a DEM or a factor raster.")
    dem_tiles = filter_by_role(versions, "dem")
    check_single_dem(dem_tiles)

    if settings.grid_layer:
        candidates = [require_ready_version(session.get_one(LayerRecord, settings.grid_layer))]
    else:
        candidates = dem_tiles or [*list_ready_versions(session, project_id), *versions]
    if not (grid_versions := select_grid_versions(candidates)):
        raise ConflictError("no_grid", "The map needs a raster to take its grid from. Upload a DEM or a factor raster.")
    return StudyInputs(versions, compute_combined_grid(grid_versions), omitted_layers)


def _partition_layers(
    layers: Sequence[LayerRecord], settings: InputSettings
) -> tuple[list[LayerRecord], list[OmittedLayer]]:
    """Divide `layers` into those that `settings` selects and the rest. Refuse to join a near-copy unasked."""
    named_ids = {*(settings.factors or ()), *(settings.inventories or ())}
    listed_roles: set[str] = {get_layer_role(layer) for layer in layers if layer.id in named_ids}
    if settings.factors:
        listed_roles |= set(FACTOR_ROLES)
    selected, omitted = [], []
    for layer in layers:
        role = get_layer_role(layer)
        if layer.id in named_ids or not (layer.is_scenario_only or role in listed_roles):
            selected.append(layer)
        else:
            reason = "scenario_only" if layer.is_scenario_only else "not_selected"
            omitted.append(OmittedLayer(layer_id=layer.id, name=layer.name, role=role, reason=reason))
    for layer in selected:
        if layer.id not in named_ids and (question := get_copy_question(layer)):
            raise create_question_error(layer, question)
    return selected, omitted


def describe_omitted_layers(omitted_layers: Sequence[OmittedLayer], *, has_dem: bool) -> list[str]:
    """Return the notes on a study's `omitted_layers`: its DEM if it has no other, and those kept for scenarios."""
    notes = []
    if not has_dem and (dems := [layer for layer in omitted_layers if layer.role == "dem"]):
        notes.append(
            f"The DEM {format_quoted_names(layer.name for layer in dems)} was left out, because it is not among the "
            "study's factors, so no terrain factor was derived. To include it, select it, or add its id to factors: "
            f"{', '.join(str(layer.layer_id) for layer in dems)}."
        )
    if names := [layer.name for layer in omitted_layers if layer.reason == "scenario_only"]:
        notes.append(
            f"Left out {format_quoted_names(names)}, which the project keeps for scenarios. To train on such a layer, "
            "select it among the study's factors."
        )
    return notes


def check_single_dem(tiles: Sequence[LayerVersionRecord]) -> None:
    """Raise `ConflictError` if two of `tiles` overlap too much to be tiles of one DEM."""
    if names := find_overlapping_dems(describe_layers(tiles)):
        raise ConflictError(
            "several_dems",
            f"{format_quoted_names(names)} are DEMs of the same ground. Delete one, or make it a factor.",
        )
