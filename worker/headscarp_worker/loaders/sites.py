"""Load named sites from a layer or from an earlier check."""

from dataclasses import replace

import numpy as np
import shapely
from pydantic_core import from_json, to_json

from headscarp.features import Features
from headscarp.grids.crs import LONLAT_CRS
from headscarp.readers.audit import Audit
from headscarp.readers.vector.layers import split_mixed_sites
from headscarp_backend.features.jobs.result_files import SITE_GEOJSON_FILENAME, get_site_check_file
from headscarp_backend.features.jobs.schemas import SiteCheckResult
from headscarp_backend.features.layers.versions import load_layer_features
from headscarp_backend.resources import Resources
from headscarp_backend.storage.files import iter_file_chunks
from headscarp_backend.storage.orm import JobRecord, LayerVersionRecord


def load_layer_sites(resources: Resources, version: LayerVersionRecord) -> tuple[Features, Audit]:
    """Return the features of `version` as sites, which each have a name and one dimension, and a copy of its audit."""
    with resources.begin_transaction() as session:
        features = load_layer_features(session, version)
    names = [name or f"feature {number}" for number, name in enumerate(features.names or [""] * len(features), 1)]
    audit = version.audit.model_copy(deep=True)
    return split_mixed_sites(replace(features, names=names), audit), audit


def load_checked_sites(resources: Resources, job: JobRecord) -> tuple[Features, Audit]:
    """Return the sites of the check `job` in longitude and latitude, with their names and attributes, and its audit."""
    with resources.begin_transaction() as session:
        file = get_site_check_file(session, job, SITE_GEOJSON_FILENAME)
        features = from_json(b"".join(iter_file_chunks(session, file)))["features"]
    result = job.parse_result(SiteCheckResult)
    encoded_geometries = [to_json(feature["geometry"]) if feature["geometry"] else None for feature in features]
    # The stored coordinates are rounded, which can make a polygon invalid.
    geometries = shapely.make_valid(shapely.from_geojson(np.array(encoded_geometries, object)), method="structure")
    # PostgreSQL does not keep the order of a JSON object's keys.
    column_names = list(features[0]["properties"])
    attribute_columns = sorted(result.attribute_columns.items(), key=lambda item: column_names.index(item[1]))
    sites = replace(
        Features.from_geometries(geometries, LONLAT_CRS),
        names=[feature["properties"]["name"] for feature in features],
        attributes={
            title: np.array([feature["properties"][column] for feature in features], object)
            for title, column in attribute_columns
        },
    )
    return sites, result.audit
