"""Features in batches, with their attributes."""

from alembic import op

revision = "0010"
down_revision = "0009"

# The bytes 0000000007 begin the WKB of a collection. ST_Collect would not keep one member for each feature.
_CHANGES = """
CREATE TEMPORARY TABLE batches AS
SELECT version_id, min(number) AS number,
    ST_GeomFromWKB(
        decode('0000000007', 'hex') || int4send(count(*)::integer)
            || string_agg(ST_AsBinary(coalesce(geom, 'POINT EMPTY'::geometry)), ''::bytea ORDER BY number),
        coalesce(max(ST_SRID(geom)), 0)
    ) AS geom,
    array_agg(value ORDER BY number) AS feature_values,
    array_agg(coalesce(day, '-infinity') ORDER BY number) AS days,
    CASE WHEN count(name) > 0 THEN json_agg(name ORDER BY number) END AS names
FROM features GROUP BY version_id, number / 1000;
TRUNCATE features;
ALTER TABLE features
    DROP COLUMN value,
    DROP COLUMN day,
    DROP COLUMN name,
    ALTER COLUMN geom SET NOT NULL,
    ADD COLUMN feature_values DOUBLE PRECISION[] NOT NULL,
    ADD COLUMN days DATE[] NOT NULL,
    ADD COLUMN names JSON,
    ADD COLUMN attributes BYTEA;
ALTER TABLE features
    ALTER COLUMN geom SET STORAGE EXTERNAL,
    ALTER COLUMN days SET STORAGE EXTERNAL,
    ALTER COLUMN names SET STORAGE EXTERNAL,
    ALTER COLUMN attributes SET STORAGE EXTERNAL;
INSERT INTO features (version_id, number, geom, feature_values, days, names) SELECT * FROM batches;
DROP TABLE batches;
"""


def upgrade() -> None:
    op.execute(_CHANGES)
