"""Store one of a study's factors as a COG, from which any API host can draw its tiles."""

import tempfile
from pathlib import Path

import numpy as np
from sqlalchemy import select

from headscarp.arrays import Floats
from headscarp.encoding.binning import get_class_label
from headscarp.execution.threads import map_in_threads
from headscarp.factors import Factor
from headscarp.grids.grid import Window
from headscarp.limits import MAX_CLASSES, check_limit
from headscarp.maps.cog import write_cog
from headscarp_backend.features.layers.colors import build_layer_legend
from headscarp_backend.features.studies.queries import get_study_or_scenario, match_owned_maps
from headscarp_backend.features.studies.schemas import FactorMap
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.payloads import FactorMapPayload
from headscarp_backend.storage.files import save_files
from headscarp_backend.storage.orm import MapRecord
from headscarp_backend.storage.schemas.layers import LayerContents
from headscarp_worker.loaders.layers import LayerLoader

_MAX_SAMPLED_CELLS = 200_000


def run_factor_map_job(lease: JobLease) -> None:
    """Store the factor that the job of `lease` names as the job's file, with its legend as the job's result."""
    payload = FactorMapPayload.from_job(lease.job)
    with lease.resources.begin_transaction() as session:
        layers = LayerLoader.from_study(lease.resources, get_study_or_scenario(session, payload.study_id))
    factors = layers.load_display_factors(lease.progress.begin_stage(0, 0.6))
    factor = next(factor for factor in factors if factor.name == payload.factor)
    contents = describe_factor_values(factor)
    with tempfile.TemporaryDirectory() as directory_name:
        path = Path(directory_name) / "factor.tif"
        write_cog(factor.raster, path, progress=lease.progress.begin_stage(0.6, 1, f"Drawing “{factor.name}”"))
        with lease.begin_write_transaction() as session:
            # The file also belongs to one of the study's maps, so that it is deleted with the study.
            map_id = session.scalars(select(MapRecord.id).where(match_owned_maps([payload.study_id])).limit(1)).one()
            save_files(session, [path], lease.job.project_id, job_id=lease.job.id, map_id=map_id)
            lease.complete_job(session, FactorMap(contents=contents, legend=build_layer_legend(contents)).model_dump())


def describe_factor_values(factor: Factor) -> LayerContents:
    """Return the classes of `factor`, or its 1st to 99th percentile, so that outliers do not stretch the ramp."""
    if factor.kind == "aspect":
        return LayerContents(kind="aspect")
    grid = factor.raster.grid
    is_categorical = factor.kind == "categorical"
    stride = grid.cell_count // _MAX_SAMPLED_CELLS + 1

    def sample_block(block: Window) -> Floats:
        values = factor.raster.read(block)
        values = values[~np.isnan(values)]
        return np.unique(values) if is_categorical else values[::stride].copy()

    values = np.concatenate(list(map_in_threads(sample_block, grid.blocks)))
    if is_categorical:
        classes = np.unique(values).tolist()
        check_limit(len(classes), MAX_CLASSES, f"classes in “{factor.name}”", "Merge some of them.")
        return LayerContents(kind=factor.kind, labels=[(value, get_class_label(factor, value)) for value in classes])
    low, high = np.quantile(values, [0.01, 0.99]).tolist() if values.size else (0, 1)
    return LayerContents(kind=factor.kind, value_range=(low, high if high > low else float(values.max())))
