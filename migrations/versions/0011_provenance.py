"""The names and numbers of studies, the history of layers, the origin of scenarios, and scorings."""

from alembic import op

revision = "0011"
down_revision = "0010"

_LAYER_CHANGES = """
ALTER TABLE layers
    ADD is_scenario_only BOOLEAN NOT NULL DEFAULT false,
    ADD is_distinct BOOLEAN NOT NULL DEFAULT false,
    ADD replaces_id UUID REFERENCES layers (id) ON DELETE SET NULL,
    ADD similar_layer_id UUID REFERENCES layers (id) ON DELETE SET NULL,
    ADD answered_questions JSONB NOT NULL DEFAULT '[]';
CREATE INDEX layers_replaces_id_index ON layers (replaces_id);
CREATE INDEX layers_similar_layer_id_index ON layers (similar_layer_id);
ALTER TABLE layer_versions ADD layer_id UUID, ADD number INTEGER NOT NULL DEFAULT 1;
UPDATE layer_versions SET layer_id = layers.id FROM layers WHERE layers.version_id = layer_versions.id;

-- An earlier version has the files of its layer, and the options that select the layer within them.
UPDATE layer_versions earlier SET layer_id = latest.layer_id FROM layer_versions latest
WHERE earlier.layer_id IS NULL AND latest.layer_id IS NOT NULL AND earlier.project_id = latest.project_id
    AND earlier.checksums = latest.checksums AND earlier.created_at < latest.created_at
    AND earlier.options -> 'band' IS NOT DISTINCT FROM latest.options -> 'band'
    AND earlier.options -> 'index' IS NOT DISTINCT FROM latest.options -> 'index'
    AND earlier.options -> 'source' IS NOT DISTINCT FROM latest.options -> 'source';
UPDATE layer_versions SET number = ranked.number FROM (
    SELECT id, row_number() OVER (PARTITION BY layer_id ORDER BY created_at) AS number
    FROM layer_versions WHERE layer_id IS NOT NULL
) ranked WHERE ranked.id = layer_versions.id;

UPDATE layers SET is_scenario_only = true
WHERE version_id IN (
    SELECT version_id FROM map_inputs JOIN scenarios USING (map_id) JOIN maps source ON source.id = source_map_id
    WHERE version_id NOT IN (SELECT version_id FROM map_inputs WHERE map_id = source.id)
) AND id NOT IN (SELECT layer_id FROM study_inputs JOIN layer_versions ON id = version_id WHERE layer_id IS NOT NULL);
"""

_STUDY_CHANGES = """
ALTER TABLE projects ADD last_study_number INTEGER NOT NULL DEFAULT 0;
ALTER TABLE studies
    ADD number INTEGER, ADD name TEXT,
    ADD omitted_layers JSONB NOT NULL DEFAULT '[]', ADD existing_maps JSONB NOT NULL DEFAULT '[]';
ALTER TABLE scenarios ADD number INTEGER, ADD name TEXT, ADD origin JSONB;
ALTER TABLE map_inputs ADD class_labels JSONB;

CREATE TEMPORARY TABLE study_numbers AS
SELECT id, project_id, row_number() OVER (PARTITION BY project_id ORDER BY created_at, id DESC) AS number FROM (
    SELECT id, project_id, created_at FROM studies UNION ALL SELECT id, project_id, created_at FROM scenarios
) numbered;
UPDATE studies SET number = study_numbers.number FROM study_numbers WHERE study_numbers.id = studies.id;
UPDATE scenarios SET number = study_numbers.number FROM study_numbers WHERE study_numbers.id = scenarios.id;
UPDATE projects SET last_study_number = (SELECT count(*) FROM study_numbers WHERE project_id = projects.id);

UPDATE scenarios SET origin = jsonb_build_object(
    'run_id', source.id,
    'run_label', source.provenance ->> 'label',
    'study_id', study_numbers.id,
    'study_number', study_numbers.number,
    'changes', (
        SELECT coalesce(jsonb_agg(jsonb_build_object(
            'factor', factor_name, 'layer_id', layer_id, 'layer_name', name, 'version_id', version_id,
            'action', CASE WHEN EXISTS (
                SELECT FROM map_inputs kept JOIN map_inputs earlier USING (version_id, factor_name)
                WHERE kept.map_id = scenarios.map_id AND earlier.map_id = source.id
                    AND kept.factor_name = changed.factor_name
            ) THEN 'add' ELSE 'replace' END
        ) ORDER BY position), '[]')
        FROM map_inputs changed JOIN layer_versions ON layer_versions.id = version_id
        WHERE map_id = scenarios.map_id
            AND version_id NOT IN (SELECT version_id FROM map_inputs WHERE map_id = source.id)
    )
)
FROM maps source JOIN study_numbers ON study_numbers.id::text = source.provenance #>> '{model,study_id}'
WHERE source.id = scenarios.source_map_id;
DROP TABLE study_numbers;
"""

_SCORING_CHANGES = """
CREATE TABLE scorings (
    id UUID PRIMARY KEY,
    project_id UUID NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    created_at TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp(),
    map_id UUID NOT NULL REFERENCES maps (id) ON DELETE CASCADE,
    inventory JSONB,
    surveyed_area JSONB,
    since DATE,
    result JSONB NOT NULL
);
CREATE INDEX scorings_project_id_index ON scorings (project_id);
CREATE INDEX scorings_map_id_index ON scorings (map_id);

CREATE TEMPORARY TABLE version_references AS
SELECT id::text, jsonb_build_object('layer_id', layer_id, 'version_id', id, 'version', number, 'name', name) AS fields
FROM layer_versions;
INSERT INTO scorings
SELECT jobs.id, jobs.project_id, jobs.created_at, maps.id, inventory.fields, area.fields,
    (arguments ->> 'since')::date, result
FROM jobs JOIN maps ON maps.id::text = arguments ->> 'run_id'
    LEFT JOIN version_references inventory ON inventory.id = arguments #>> '{version_ids,0}'
    LEFT JOIN version_references area ON area.id = arguments #>> '{version_ids,1}'
WHERE kind = 'scoring' AND status = 'successful';
DROP TABLE version_references;
"""


def upgrade() -> None:
    op.execute("SET CONSTRAINTS ALL IMMEDIATE")
    op.execute(_LAYER_CHANGES)
    op.execute(_STUDY_CHANGES)
    op.execute("ALTER TABLE studies ALTER number SET NOT NULL; ALTER TABLE scenarios ALTER number SET NOT NULL")
    op.execute(_SCORING_CHANGES)
    op.execute("SET CONSTRAINTS ALL DEFERRED")
