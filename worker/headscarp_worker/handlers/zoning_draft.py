"""Compute the zoning that a publication job would publish, from a map or by amending the previous version."""

import math
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import shapely

from headscarp.arrays import Geometries
from headscarp.errors import InputError, LimitError
from headscarp.features import Features
from headscarp.grids.crs import LONLAT_CRS
from headscarp.grids.grid import Grid
from headscarp.grids.rasterization import transform_to_cell_units
from headscarp.limits import MAX_ZONING_CELLS
from headscarp.progress import Progress
from headscarp.readers.options import INVENTORY_ROLES
from headscarp.runout.settings import RunoutSettings
from headscarp.sites.class_terms import count_unrestricted_classes, has_default_actions
from headscarp.sites.landslide_file import merge_landslides, select_new_landslides
from headscarp.sites.rules import ChangeSummary, PublishedLevel, PublishedZoning
from headscarp.zoning.amendments import amend_zoning
from headscarp.zoning.building import build_zoning
from headscarp.zoning.changes import compare_zonings
from headscarp.zoning.inputs import ZoningInputs
from headscarp.zoning.rules import ZoningRules
from headscarp.zoning.tables import build_cause_table, build_level_table
from headscarp.zoning.zones import Zoning
from headscarp_backend.errors import ConflictError
from headscarp_backend.features.layers.selection import filter_by_role
from headscarp_backend.features.layers.versions import build_version_reference, load_layer_features
from headscarp_backend.features.maps.readiness import get_class_areas
from headscarp_backend.features.publications.publishing import check_current
from headscarp_backend.features.publications.service import check_not_withdrawn, get_current_publication
from headscarp_backend.features.publications.terms import (
    apply_default_terms,
    choose_largest_scale,
    compute_cell_size_meters,
)
from headscarp_backend.jobs.payloads import ZoningJobPayload
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import MapRecord, PublicationRecord, ScenarioRecord
from headscarp_backend.storage.schemas.provenance import VersionReference
from headscarp_backend.storage.schemas.publications import DEFAULT_REACH_ANGLE, Terms
from headscarp_worker.loaders.layer_versions import load_layer_versions
from headscarp_worker.loaders.map import StoredMap
from headscarp_worker.loaders.zoning import load_known_landslides, load_zoning, load_zoning_inputs

_MAX_ZONING_SCALE = 10_000_000


@dataclass(frozen=True)
class ZoningDraft:
    """A zoning that is not yet published, and what it was made from."""

    stored_map: StoredMap
    terms: Terms
    inputs: ZoningInputs
    zoning: Zoning
    landslides: Features
    """Every known landslide, in longitude and latitude."""
    inventories: list[VersionReference]
    """The layers that were read for `landslides`."""
    new_landslide_count: int
    """The number of `landslides` that an amendment adds."""
    previous: PublicationRecord | None
    """The project's current version."""
    previous_zoning: Zoning | None

    def summarize_zoning(self) -> PublishedZoning:
        """Tabulate the zoning, and its changes since the previous version."""
        record = self.zoning.record
        rows = build_level_table(self.zoning, self.inputs).to_records()
        statistic_names = "zones", "area_km2", "area_share", "held_out_share"
        changes = None
        if self.previous and self.previous_zoning:
            # The previous version can be of an area that is too far away to share a grid with this one.
            with suppress(InputError, LimitError):
                table = compare_zonings(self.previous_zoning, self.zoning).table
                changes = ChangeSummary(since_number=self.previous.number, table=table)
        return PublishedZoning(
            levels=[
                PublishedLevel(**dict(level), **{name: row[name] for name in statistic_names})
                for level, row in zip(record.rules.levels, rows, strict=True)
            ],
            causes=build_cause_table(self.zoning),
            rules=self.terms.rules or record.rules,
            overrides=list(record.overrides),
            index_thresholds=record.index_thresholds,
            runout=record.runout,
            min_zone_area_m2=record.min_zone_cell_count * compute_cell_size_meters(self.stored_map.record) ** 2,
            changes=changes,
        )


def build_draft(
    resources: Resources, payload: ZoningJobPayload, scratch_directory: Path, progress: Progress
) -> ZoningDraft:
    """Compute the zoning for `payload`. The result reads files in `scratch_directory`."""
    stored_map = StoredMap(resources, payload.map_id)
    terms = payload.terms
    with resources.begin_transaction() as session:
        previous = get_current_publication(session, stored_map.record.project_id)
        if payload.publication_id:
            amended = session.get_one(PublicationRecord, payload.publication_id)
            check_not_withdrawn(amended)
            check_current(session, amended)
        elif [area.upper for area in get_class_areas(stored_map.record)] != payload.edges:
            raise ConflictError(
                "classes_changed", "The run's classes changed meanwhile. Look at them, and publish again."
            )
        elif not terms.rules:
            # Release 0.3.0 queued the job.
            terms = apply_default_terms(session, stored_map.record, terms, None)
    inventories, references = _load_inventories(resources, stored_map, payload.version_ids)
    dem = stored_map.layers.load_dem(progress.begin_stage(0, 0.1, "Reading the DEM"))
    inputs = load_zoning_inputs(stored_map, scratch_directory, progress.begin_stage(0.1, 0.15), dem, inventories)
    previous_zoning = None
    # Release 0.3.0 published grids that are too large to zone.
    if previous and previous.snapshot.grid.to_grid().cell_count <= MAX_ZONING_CELLS:
        previous_zoning = load_zoning(resources, previous, scratch_directory)
    zoning_progress = progress.begin_stage(0.15, 1, "Zoning the map")
    grid = inputs.index.grid
    overrides = terms.overrides or ()
    if not payload.publication_id:
        rules = _resolve_rules(
            resources, stored_map, terms, inputs, scratch_directory, progress.begin_stage(0.15, 0.15)
        )
        landslides = merge_landslides(inventories)
        new_layers = []
        if previous and previous_zoning and previous_zoning.record.overrides:
            known_landslides = load_known_landslides(resources, previous)
            new_layers = _list_layers_on_grid(select_new_landslides(landslides, known_landslides), grid)
        zoning = build_zoning(
            inputs, rules, overrides, zoning_progress, previous=previous_zoning, new_landslides=new_layers
        )
        return ZoningDraft(stored_map, terms, inputs, zoning, landslides, references, 0, previous, previous_zoning)

    assert previous and previous.snapshot.zoning and previous_zoning
    known_landslides = load_known_landslides(resources, previous)
    landslides = merge_landslides([known_landslides, *inventories])
    new_landslides = select_new_landslides(landslides, known_landslides)
    if not len(new_landslides) and not overrides:
        raise InputError(
            "nothing_to_amend",
            f"Version {previous.number} already has every landslide of the project's inventories. Upload the new "
            "landslides as an inventory, or give overrides.",
        )
    zoning = amend_zoning(previous_zoning, dem, _list_layers_on_grid(new_landslides, grid), overrides, zoning_progress)
    terms = terms.model_copy(update={"rules": previous.snapshot.zoning.rules})
    return ZoningDraft(
        stored_map, terms, inputs, zoning, landslides, references, len(new_landslides), previous, previous_zoning
    )


def _load_inventories(
    resources: Resources, stored_map: StoredMap, version_ids: Sequence[uuid.UUID]
) -> tuple[list[Features], list[VersionReference]]:
    """Load the inventories of `stored_map` and `version_ids`, with references to the layers of landslides."""
    versions = [
        *filter_by_role(stored_map.layers.versions, *INVENTORY_ROLES),
        *load_layer_versions(resources, version_ids),
    ]
    versions = list({version.id: version for version in versions}.values())
    with resources.begin_transaction() as session:
        layers = [load_layer_features(session, version) for version in versions]
    return layers, [build_version_reference(version) for version in filter_by_role(versions, "inventory")]


def _list_layers_on_grid(landslides: Geometries, grid: Grid) -> list[Features]:
    """Return `landslides`, in longitude and latitude, as one layer, or no layer if none of them lies on `grid`."""
    cell_shapes = transform_to_cell_units(landslides, LONLAT_CRS, grid)
    is_on_grid = shapely.intersects(cell_shapes, shapely.box(0, 0, grid.width, grid.height)).any()
    return [Features.from_geometries(landslides, LONLAT_CRS)] if is_on_grid else []


def _resolve_rules(
    resources: Resources,
    stored_map: StoredMap,
    terms: Terms,
    inputs: ZoningInputs,
    scratch_directory: Path,
    progress: Progress,
) -> ZoningRules:
    """Return the rules of `terms`, completed by its scale, its reach angle and the thresholds for `stored_map`."""
    assert terms.rules and terms.largest_scale
    rules = terms.rules
    changes: dict[str, object] = {}
    is_default_scale = terms.largest_scale == choose_largest_scale(compute_cell_size_meters(stored_map.record))
    if not rules.scale and not is_default_scale:
        changes["scale"] = min(terms.largest_scale, _MAX_ZONING_SCALE)
    if not rules.runout and terms.reach_angle != DEFAULT_REACH_ANGLE:
        proximal_angle = max(terms.reach_angle, RunoutSettings().proximal_angle)
        changes["runout"] = RunoutSettings(distal_angle=terms.reach_angle, proximal_angle=proximal_angle)
    if not rules.index_thresholds:
        is_scenario = stored_map.record.provenance.kind == "scenario"
        rated_inputs = (
            _load_source_inputs(resources, stored_map, scratch_directory, progress) if is_scenario else inputs
        )
        changes["index_thresholds"] = _find_index_thresholds(stored_map.record, terms, rated_inputs)
    return rules.model_copy(update=changes)


def _find_index_thresholds(map: MapRecord, terms: Terms, inputs: ZoningInputs | None) -> tuple[float, float]:
    """Return the thresholds that hold the landslide shares of `terms` on `inputs`.

    They are lowered so that no class that `terms` gives a restrictive action is zoned below it. Without the curves of
    `inputs`, the classes of `map` alone decide.
    """
    assert terms.rules and terms.classes
    moderate_threshold = high_threshold = math.inf
    if inputs and inputs.rates:
        moderate_threshold, high_threshold = inputs.ranked_sample.find_thresholds(inputs.rates, terms.rules)
    is_default = has_default_actions(terms.classes)
    if not (inputs and inputs.rates and is_default):
        edges = [area.upper for area in get_class_areas(map)]
        unrestricted_count = 1 if is_default else count_unrestricted_classes(terms.classes)
        moderate_threshold = min(moderate_threshold, edges[unrestricted_count - 1])
        high_threshold = min(high_threshold, edges[sum(not item.is_high for item in terms.classes) - 1])
    return moderate_threshold, high_threshold


def _load_source_inputs(
    resources: Resources, stored_map: StoredMap, scratch_directory: Path, progress: Progress
) -> ZoningInputs | None:
    """Load the run whose model the scenario `stored_map` applies, or return None if there is no such run.

    A scenario has no held-out landslides, but its index has the same meaning as that of the run.
    """
    with resources.begin_transaction() as session:
        map = session.get(MapRecord, stored_map.record.id)
        while map and map.provenance.kind == "scenario":
            map = session.get(MapRecord, session.get_one(ScenarioRecord, map.provenance.study_id).source_map_id)
        if not map or not map.rates:
            return None
    return load_zoning_inputs(StoredMap(resources, map.id), scratch_directory, progress)
