"""Compute the exposure section of a publication's report from the project's layers."""

import uuid
from pathlib import Path

from headscarp.maps.cog import read_cog
from headscarp.progress import Progress
from headscarp.results import SUSCEPTIBILITY_FILE
from headscarp.sites.exposure import compute_exposure
from headscarp.sites.measurement import measure_zones
from headscarp.sites.segments import rank_segments
from headscarp.sites.zones import ZoningRasters
from headscarp.zoning.filenames import CAUSES_FILE, LEVELS_FILE, PATHS_FILE
from headscarp_backend.features.exports.exposure_section import LayerExposure
from headscarp_backend.features.layers.service import list_ready_versions
from headscarp_backend.features.publications.files import ZONE_NUMBERS_FILENAME
from headscarp_backend.resources import Resources
from headscarp_backend.storage.schemas.publications import PublicationSnapshot
from headscarp_worker.loaders.sites import load_layer_sites


def compute_report_exposure(
    resources: Resources, project_id: uuid.UUID, snapshot: PublicationSnapshot, directory: Path, progress: Progress
) -> list[LayerExposure]:
    """Measure the `exposure_layers` of `snapshot` against its files in `directory`. A deleted layer is omitted."""
    with resources.begin_transaction() as session:
        ready_versions = {version.layer_id: version for version in list_ready_versions(session, project_id)}
    versions = [ready_versions[layer_id] for layer_id in snapshot.exposure_layers or () if layer_id in ready_versions]
    if not versions or not (zoning := snapshot.zoning):
        return []
    district_version = ready_versions.get(snapshot.district_layer) if snapshot.district_layer else None
    districts = load_layer_sites(resources, district_version)[0] if district_version else None
    grid = snapshot.grid.to_grid()
    zoning_names = LEVELS_FILE, CAUSES_FILE, ZONE_NUMBERS_FILENAME, PATHS_FILE
    rasters = ZoningRasters(*(read_cog(directory / name, grid) for name in zoning_names))
    index = read_cog(directory / SUSCEPTIBILITY_FILE, grid)
    layers = []
    for layer_index, version in enumerate(versions):
        step = progress.begin_step(layer_index, len(versions), f"Measuring the exposure of {version.name}")
        sites, _ = load_layer_sites(resources, version)
        zones = measure_zones(rasters, sites.geometries, sites.crs, step.begin_stage(0, 0.5))
        decimal_mark = version.options.decimal
        exposure = compute_exposure(zoning, rasters, sites, zones, districts, decimal_mark, step.begin_stage(0.5, 0.7))
        segments = rank_segments(zoning, rasters, index, sites, step.begin_stage(0.7, 1))
        layers.append(
            LayerExposure(f"{version.name} (version {version.number})", exposure, segments.table if segments else None)
        )
    return layers
