"""Maps and scenarios as tables of their own, and the factor name of each input layer.

Every id stays valid. A run's map takes the run's id. A study with a `basis` becomes a scenario with the study's id,
whose map has the id of that study's only run. The arguments of queued and running jobs therefore need no change.
"""

import json
from collections.abc import Sequence
from itertools import chain, count
from typing import Any

from alembic import op
from sqlalchemy import Connection, text

revision = "0007"
down_revision = "0006"

# A table cannot be altered while it has deferred constraint checks, which a restore in this transaction may have left.
_CREATE_TABLES = """
SET CONSTRAINTS ALL IMMEDIATE;

CREATE TABLE maps (
    id UUID PRIMARY KEY,
    project_id UUID NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    grid JSONB NOT NULL,
    provenance JSONB NOT NULL,
    classing JSONB NOT NULL,
    class_areas JSONB,
    distribution JSONB,
    rates JSONB,
    scores JSONB,
    created_at TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX maps_project_id_index ON maps (project_id);

CREATE TABLE map_inputs (
    map_id UUID NOT NULL REFERENCES maps (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    version_id UUID NOT NULL REFERENCES layer_versions (id) DEFERRABLE INITIALLY DEFERRED,
    factor_name TEXT,
    PRIMARY KEY (map_id, position)
);
CREATE INDEX map_inputs_version_id_index ON map_inputs (version_id);

CREATE TABLE scenarios (
    id UUID PRIMARY KEY,
    project_id UUID NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    job_id UUID NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    map_id UUID NOT NULL REFERENCES maps (id) ON DELETE CASCADE,
    source_map_id UUID NOT NULL,
    settings JSONB NOT NULL,
    summary JSONB,
    inventory_statuses BYTEA,
    created_at TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX scenarios_project_id_index ON scenarios (project_id);
CREATE INDEX scenarios_job_id_index ON scenarios (job_id);
CREATE INDEX scenarios_map_id_index ON scenarios (map_id);

ALTER TABLE study_inputs ADD COLUMN factor_name TEXT;
"""

_CREATE_MAP = """
INSERT INTO maps (id, project_id, grid, provenance, classing, class_areas, distribution, rates, scores, created_at)
SELECT
    runs.id,
    runs.project_id,
    grid,
    jsonb_build_object(
        'kind', CASE WHEN basis IS NULL THEN 'run' ELSE 'scenario' END,
        'label', CAST(:label AS text),
        'model', jsonb_build_object(
            'study_id', study_id, 'settings', model, 'intervals', intervals, 'validation', settings -> 'validation'
        )
    ),
    coalesce(result -> 'classing', '{}'),
    result -> 'class_areas',
    nullif(result -> 'distribution', 'null'),
    nullif(result -> 'rates', 'null'),
    result - ARRAY['classing', 'class_areas', 'distribution', 'rates'],
    runs.created_at
FROM runs JOIN studies ON studies.id = study_id
WHERE runs.id = :id
"""

# A run's map gets its inputs when it is computed. An analysis of a scenario had nothing to do but succeed.
_MOVE_ROWS = """
INSERT INTO map_inputs (map_id, position, version_id, factor_name)
SELECT runs.id, study_inputs.position, version_id, factor_name
FROM runs JOIN study_inputs USING (study_id) JOIN studies ON studies.id = study_id
WHERE result IS NOT NULL OR basis IS NOT NULL;

INSERT INTO scenarios (id, project_id, job_id, map_id, source_map_id, settings, summary, inventory_statuses, created_at)
SELECT
    studies.id, studies.project_id, job_id, runs.id, CAST(basis ->> 'run_id' AS uuid), settings, summary, fates,
    studies.created_at
FROM studies JOIN runs ON study_id = studies.id
WHERE basis IS NOT NULL;

UPDATE jobs SET status = 'successful', progress = 100, message = 'Finished', result = arguments, claim = NULL
WHERE status IN ('accepted', 'running') AND id IN (SELECT analysis_job_id FROM studies WHERE basis IS NOT NULL);
"""

# Files and publications refer to maps before any run is deleted, because that deletion would cascade to them.
_REPOINT_REFERENCES = """
ALTER TABLE files RENAME run_id TO map_id;
ALTER TABLE files DROP CONSTRAINT files_run_id_fkey, ADD FOREIGN KEY (map_id) REFERENCES maps (id) ON DELETE CASCADE;
ALTER INDEX files_run_id_index RENAME TO files_map_id_index;

ALTER TABLE publications RENAME run_id TO map_id;
ALTER TABLE publications DROP CONSTRAINT publications_run_id_fkey, ADD FOREIGN KEY (map_id) REFERENCES maps (id);
ALTER INDEX publications_run_id_index RENAME TO publications_map_id_index;

DELETE FROM studies WHERE basis IS NOT NULL;
ALTER TABLE studies DROP COLUMN basis;
ALTER TABLE runs DROP COLUMN result, ADD FOREIGN KEY (id) REFERENCES maps (id) ON DELETE CASCADE;
"""

_SELECT_INPUTS = """
SELECT position, role, name FROM study_inputs JOIN layer_versions ON layer_versions.id = version_id
WHERE study_id = :id ORDER BY position
"""
_SET_FACTOR_NAME = "UPDATE study_inputs SET factor_name = :name WHERE study_id = :id AND position = :position"

# The rest of this module repeats the naming rules of release 0.3.0, so that later changes to them cannot alter it.
_FACTOR_ROLES = ("factor", "imagery", "features")
_NETWORK_SETTINGS = "encoding samples weighting stopping_share"
_DBN_SETTINGS = (
    f"{_NETWORK_SETTINGS} layers head_units pretraining_iterations pretraining_batch learning_rate momentum "
    "final_momentum momentum_switch dropout iterations batch fine_tuning_rate"
)
_SETTINGS_BY_MODEL = {
    "auto": "members trees finest_scale",
    "rf": "encoding trees factors_per_split tune cells_per_tree",
    "lr": "encoding c tolerance training_cells",
    "svm": "encoding c gamma training_cells",
    "bp": f"{_NETWORK_SETTINGS} hidden_units iterations damping error_goal patience weight_decay recipe",
    "dbn": _DBN_SETTINGS,
    "lrc_dbn": f"{_DBN_SETTINGS} recipe",
    "ahp_icm": "factors matrix",
    "rs_icm": "radius levels grades",
}
_MAX_SETTING_LENGTH = 60


def upgrade() -> None:
    """Create the tables, and convert every study."""
    op.execute(_CREATE_TABLES)
    connection = op.get_bind()
    for study in connection.execute(text("SELECT id, settings, basis FROM studies")).all():
        _store_factor_names(connection, study)
        _create_maps(connection, study)
    op.execute(_MOVE_ROWS)
    op.execute(_REPOINT_REFERENCES)


def _store_factor_names(connection: Connection, study: Any) -> None:
    inputs = connection.execute(text(_SELECT_INPUTS), {"id": study.id}).all()
    factor_inputs = [layer for layer in inputs if layer.role in _FACTOR_ROLES]
    if study.basis:
        names = study.basis["factor_names"]
    else:
        has_dem = any(layer.role == "dem" for layer in inputs)
        names = list(study.settings["terrain"]["factors"]) if has_dem else []
        for layer in factor_inputs:
            base_name = f"distance to {layer.name}" if layer.role == "features" else layer.name
            candidates = chain([base_name], (f"{base_name} ({suffix})" for suffix in count(2)))
            names.append(next(name for name in candidates if name not in names))
    # The terrain factors come first, and have no input of their own.
    for layer, name in zip(factor_inputs, names[len(names) - len(factor_inputs) :], strict=True):
        connection.execute(text(_SET_FACTOR_NAME), {"id": study.id, "position": layer.position, "name": name})


def _create_maps(connection: Connection, study: Any) -> None:
    query = text("SELECT id, model FROM runs WHERE study_id = :id ORDER BY position")
    runs = connection.execute(query, {"id": study.id}).all()
    for run, label in zip(runs, _build_labels([run.model for run in runs]), strict=True):
        connection.execute(text(_CREATE_MAP), {"id": run.id, "label": label})


def _build_labels(models: Sequence[dict[str, Any]]) -> list[str]:
    """Return each model's name, with the settings that differ among the `models` of that name."""
    differences: list[list[str]] = [[] for _ in models]
    for name in {model["name"] for model in models}:
        indices = [index for index, model in enumerate(models) if model["name"] == name]
        # A model that was added to the registry locally has no entry.
        for key in _SETTINGS_BY_MODEL[name].split() if name in _SETTINGS_BY_MODEL else models[indices[0]]:
            values = [json.dumps(models[index].get(key), ensure_ascii=False).strip('"') for index in indices]
            ranks = {value: rank for rank, value in enumerate(dict.fromkeys(values), 1)}
            if len(ranks) > 1:
                for index, value in zip(indices, values, strict=True):
                    differences[index].append(f"{key} {value if len(value) <= _MAX_SETTING_LENGTH else ranks[value]}")
    return [
        f"{model['name']} ({', '.join(settings)})" if settings else model["name"]
        for model, settings in zip(models, differences, strict=True)
    ]
