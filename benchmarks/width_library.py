"""Time the library on a public area: each derived factor, the kappa matrix and each model's training."""

from importlib import import_module

import numpy as np

from benchmarks.width_areas import StepTimer
from harness.areas import load_public_area
from headscarp.analysis.comparison import compute_kappa_matrix
from headscarp.derived.settings import TerrainSettings
from headscarp.derived.terrain import derive_terrain
from headscarp.models.registry import MODELS, read_settings
from headscarp.runs.cross_validation import CrossValidator
from headscarp.study import Study

_MAP_COUNT = 400


def time_library_calls(area_name: str, time_step: StepTimer) -> None:
    """Call the library on the public area `area_name`, and record each time with `time_step`."""
    area = load_public_area(area_name)
    for factor_name in TerrainSettings().factors[1:]:
        with time_step(f"Derive `{factor_name}`"):
            derive_terrain(area.dem, TerrainSettings(factors=(factor_name,)))
    with time_step("Prepare a study's samples, folds and codes"):
        study = Study(area.factors, [area.landslides], area.study_areas, dem=area.dem)
        study.get_binned_factors(8)
    quantiles = np.sort(np.random.default_rng(0).random((_MAP_COUNT, 4)))
    class_breaks = list(np.nanquantile(area.dem.read(), quantiles))
    with time_step(f"Kappa between every pair of {_MAP_COUNT} maps"):
        compute_kappa_matrix([area.dem] * _MAP_COUNT, class_breaks)
    factor_names = [factor.name for factor in study.factors]
    ahp_settings = {"factors": factor_names, "matrix": [[1] * len(factor_names)] * len(factor_names)}
    # Otherwise the first network's time would include the import of torch.
    import_module("torch")
    for settings_class in MODELS:
        model = settings_class.model_fields["name"].default
        with time_step(f"Train `{model}`, for each fold and for the map"):
            settings = read_settings({"name": model} | (ahp_settings if model == "ahp_icm" else {}))
            CrossValidator(study, settings, 8).fit_models()
