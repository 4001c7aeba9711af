"""The default terms of a publication, which start from those of the project's last version."""

import math
import uuid
from typing import Any

from sqlalchemy.orm import Session

from headscarp.errors import InputError
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.sites.class_terms import apply_class_actions, build_default_classes
from headscarp.zoning.rules import LevelCode, ZoningRules
from headscarp_backend.features.layers.service import get_layer_role, get_layer_status, list_project_layers
from headscarp_backend.features.maps.readiness import get_class_areas
from headscarp_backend.features.publications.service import get_current_publication
from headscarp_backend.storage.orm import MapRecord, ProjectRecord, PublicationRecord
from headscarp_backend.storage.schemas.publications import Terms

_LIMITS_TEXT = (
    "For planning, and for choosing where to look more closely. It does not replace an investigation of a site, "
    "and it shows the ground as it was when its data were gathered."
)
_SCALE_MANTISSAS = (1, 2, 2.5, 5, 10)


def compute_cell_size_meters(map: MapRecord) -> float:
    """Return the geometric mean of the width and height of the cells of `map`."""
    return math.sqrt(math.prod(get_geodesic_metrics(map.grid.to_grid()).cell_size))


def apply_default_terms(session: Session, map: MapRecord, terms: Terms, user_name: str | None) -> Terms:
    """Return `terms` with each omitted field and rule replaced by the default for `map` and the user `user_name`."""
    names = [area.name for area in get_class_areas(map)]
    if terms.classes and len(terms.classes) != len(names):
        raise InputError("wrong_classes", f"The run has {len(names)} classes, but {len(terms.classes)} were given.")
    defaults = {
        "title": session.get_one(ProjectRecord, map.project_id).name[:120],
        "author": user_name and user_name[:120],
        "rules": ZoningRules(),
        "overrides": [],
        "previous_number": 0,
        "sections": [],
        "classes": build_default_classes(names),
        "limits": _LIMITS_TEXT,
        "largest_scale": choose_largest_scale(compute_cell_size_meters(map)),
    }
    if previous := get_current_publication(session, map.project_id):
        defaults |= _get_inherited_terms(previous, map)
    defaults |= _choose_exposure_layers(session, map.project_id, previous)
    # Null means the default for every term but `district_layer`, for which it means no districts.
    given_terms = {
        name: value
        for name, value in terms
        if name in terms.model_fields_set and (value is not None or name == "district_layer")
    }
    rules = _merge_rules(Terms.model_validate(defaults).rules or ZoningRules(), terms)
    special_action = rules.get_level(LevelCode.not_assessed).action
    return Terms.model_validate(defaults | given_terms | {"rules": rules, "special_action": special_action})


def _get_inherited_terms(previous: PublicationRecord, map: MapRecord) -> dict[str, Any]:
    """Return the terms of `previous` that also suit `map`."""
    snapshot = previous.snapshot
    terms = {name: getattr(snapshot, name) for name in ("title", "limits", "nearby_metres", "sections")}
    terms["previous_number"] = previous.number
    if math.isclose(snapshot.cell_metres, compute_cell_size_meters(map), rel_tol=0.01):
        terms["largest_scale"] = snapshot.largest_scale
    if not snapshot.zoning:
        return terms | {"rules": apply_class_actions(ZoningRules(), snapshot.classes, snapshot.special_action)}
    rules = snapshot.zoning.rules
    if previous.map_id != map.id:
        # Another map's index has a different scale.
        rules = rules.model_copy(update={"index_thresholds": None})
    return terms | {"rules": rules, "overrides": snapshot.zoning.overrides}


def _choose_exposure_layers(
    session: Session, project_id: uuid.UUID, previous: PublicationRecord | None
) -> dict[str, Any]:
    """Return the layers of the report of `previous` that still exist.

    A report can be made public, so it shows nothing of a layer that no editor has chosen.
    """
    snapshot = previous.snapshot if previous else None
    layers = [layer for layer in list_project_layers(session, project_id) if get_layer_status(layer) == "ready"]
    site_ids = [layer.id for layer in layers if get_layer_role(layer) in ("zones", "features")]
    zone_ids = [layer.id for layer in layers if get_layer_role(layer) == "zones"]
    selected_ids = (snapshot.exposure_layers if snapshot else None) or ()
    return {
        "exposure_layers": [layer_id for layer_id in selected_ids if layer_id in site_ids],
        "district_layer": snapshot.district_layer if snapshot and snapshot.district_layer in zone_ids else None,
    }


def _merge_rules(default_rules: ZoningRules, terms: Terms) -> ZoningRules:
    """Return `default_rules` with the rules of `terms`. Its class actions apply unless it changes the levels."""
    given_rules = terms.rules.model_dump(include=terms.rules.model_fields_set) if terms.rules else {}
    rules = ZoningRules.model_validate(default_rules.model_dump() | given_rules)
    if rules.levels != default_rules.levels:
        return rules
    return apply_class_actions(rules, terms.classes or (), terms.special_action)


def choose_largest_scale(cell_size_meters: float) -> int:
    """Return the denominator of the largest conventional scale at which a printed cell is at most 1.25 mm wide."""
    min_denominator = min(max(800 * cell_size_meters, 100), 10**7)
    magnitude = 10 ** math.floor(math.log10(min_denominator))
    denominators = (mantissa * magnitude for mantissa in _SCALE_MANTISSAS)
    return int(next(denominator for denominator in denominators if denominator >= min_denominator))
