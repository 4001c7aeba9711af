"""Write the tables and GeoJSON files of a check of many sites."""

from pathlib import Path

from headscarp.arrays import Geometries
from headscarp.progress import Progress
from headscarp.reports.geojson import encode_geojson_features
from headscarp.tables import Table

_ROWS_PER_CHUNK = 5000


def write_table(table: Table, output_directory: Path) -> None:
    """Write `table` to a JSON file in `output_directory` that is named after it."""
    (output_directory / f"{table.name}.json").write_bytes(table.to_json())


def write_features(table: Table, geometries: Geometries, output_directory: Path, progress: Progress) -> None:
    """Write `table` as JSON, and as GeoJSON with one of `geometries`, in longitude and latitude, for each row."""
    write_table(table, output_directory)
    starts = range(0, len(geometries), _ROWS_PER_CHUNK)
    with (output_directory / f"{table.name}.geojson").open("wb") as file:
        file.write(b'{"type":"FeatureCollection","features":[')
        for start in progress.begin_stage(0.2, 1).track_items(starts, len(starts)):
            rows = slice(start, start + _ROWS_PER_CHUNK)
            records = table.model_copy(update={"rows": table.rows[rows]}).to_records()
            file.writelines([b"," if start else b"", encode_geojson_features(geometries[rows], records)])
        file.write(b"]}")
