"""Relate a run's map to the maps of the scenarios that apply its model."""

import uuid

from sqlalchemy import select
from sqlalchemy.orm import Session

from headscarp_backend.features.maps.naming import find_map_study
from headscarp_backend.storage.orm import MapRecord, ScenarioRecord


def get_trained_run_id(session: Session, map: MapRecord) -> uuid.UUID:
    """Return the id of the run that trained the model of `map`, which is the map's own unless it is a scenario's."""
    if map.provenance.kind == "scenario" and isinstance(scenario := find_map_study(session, map), ScenarioRecord):
        return scenario.origin.run_id if scenario.origin else scenario.source_map_id
    return map.id


def list_following_maps(session: Session, map: MapRecord) -> list[MapRecord]:
    """Return the maps of the scenarios that descend from `map` and still have its class edges."""
    edges = _get_edges(map)
    scenarios = session.scalars(select(ScenarioRecord).where(ScenarioRecord.project_id == map.project_id))
    source_ids = {map.id}
    maps = []
    for scenario in sorted(scenarios, key=lambda scenario: scenario.number):
        if scenario.source_map_id in source_ids or (scenario.origin and scenario.origin.run_id == map.id):
            source_ids.add(scenario.map_id)
            if scenario.map.is_ready and _get_edges(scenario.map) == edges:
                maps.append(scenario.map)
    return maps


def _get_edges(map: MapRecord) -> list[float]:
    return [area.upper for area in (map.class_areas or [])[:-1]]
