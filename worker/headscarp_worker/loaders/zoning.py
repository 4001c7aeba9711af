"""Load the zoning of a publication, and the inputs of a new one."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from headscarp.errors import InputError
from headscarp.features import Features
from headscarp.grids.rasters import Raster
from headscarp.progress import SILENT, Progress
from headscarp.results import RateCurves
from headscarp.runs.cross_validation import CrossValidator
from headscarp.runs.evaluation import evaluate_models
from headscarp.sites.class_zoning import convert_to_zoning
from headscarp.zoning.filenames import CAUSES_FILE, LEVELS_FILE, PATHS_FILE, RECORD_FILE
from headscarp.zoning.files import read_zoning
from headscarp.zoning.inputs import ZoningInputs
from headscarp.zoning.zones import Zoning
from headscarp_backend.features.publications.files import open_known_landslides
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import PublicationRecord
from headscarp_worker.loaders.map import StoredMap
from headscarp_worker.loaders.publication import copy_publication_files, load_published_map


def load_zoning(resources: Resources, publication: PublicationRecord, scratch_directory: Path) -> Zoning:
    """Read the zoning of `publication`. If it has none, return the levels that match its classes and flags."""
    if not publication.snapshot.zoning:
        published_map = load_published_map(resources, publication, scratch_directory)
        return convert_to_zoning(published_map, load_known_landslides(resources, publication))
    directory = scratch_directory / publication.id.hex
    copy_publication_files(resources, publication, (LEVELS_FILE, CAUSES_FILE, PATHS_FILE, RECORD_FILE), directory)
    return read_zoning(directory)


def load_known_landslides(resources: Resources, publication: PublicationRecord) -> Features:
    """Load all the known landslides of `publication`."""
    with resources.begin_transaction() as session:
        file = open_known_landslides(session, resources.cache, publication)
    return file.read_features()


def load_zoning_rates(stored_map: StoredMap, progress: Progress) -> RateCurves | None:
    """Return the curves by which `stored_map` is zoned, or None if it has none.

    Cell validation tests on the landslides that it trained on, so its curves would clear too much ground. A run that
    used it is validated again in space.
    """
    model, rates = stored_map.record.provenance.model, stored_map.record.rates
    if not (rates and model and stored_map.settings and model.validation == "cell"):
        return rates
    design = stored_map.settings.model_copy(update={"validation": "spatial"})
    try:
        study = stored_map.layers.build_study(design, progress.begin_stage(0, 0.3))
        validator = CrossValidator(study, model.settings, model.intervals, progress.begin_stage(0.3, 0.5))
        models = validator.fit_models(progress.begin_stage(0.5, 1, "Validating the map in space"))
    except InputError:
        # The landslides are too few, or too close together, for spatial folds.
        return None
    return evaluate_models(validator, models).rates


def load_zoning_inputs(
    stored_map: StoredMap,
    scratch_directory: Path,
    progress: Progress,
    dem: Raster | None = None,
    landslides: Sequence[Features] = (),
) -> ZoningInputs:
    """Return the rasters and areas of `stored_map` with `dem` and `landslides`."""
    layers = stored_map.layers
    cache = layers.resources.cache.scope_to_project(layers.project_id)
    return ZoningInputs(
        index=stored_map.load_susceptibility(scratch_directory, SILENT),
        rates=load_zoning_rates(stored_map, progress),
        dem=dem,
        landslides=landslides,
        applicability=stored_map.load_applicability(scratch_directory),
        study_areas=layers.load_features("study_area"),
        surveyed_areas=layers.load_features("surveyed_area"),
        unsurveyed=stored_map.load_unsurveyed(scratch_directory),
        # Publishing follows a preview, and most changes of the terms leave the sources of runout as they were.
        runout_cache=lambda key, write: cache.get_or_build(f"{version('headscarp')} {key}", write),
    )
