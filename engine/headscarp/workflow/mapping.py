"""Make a validated susceptibility map from files, in one call."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from headscarp.derived.settings import TerrainSettings
from headscarp.derived.terrain import derive_terrain
from headscarp.design import Design, IntervalCount
from headscarp.diagnostics.result_warnings import get_result_warnings
from headscarp.errors import InputError
from headscarp.factors import Factor
from headscarp.features import Features
from headscarp.formatting import format_quoted_names
from headscarp.grids.align import build_mosaic, compute_covering_grid
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import Raster
from headscarp.models.base import ModelSettings
from headscarp.models.registry import DEFAULT_MODEL, AnyModelSettings
from headscarp.progress import SILENT, Progress
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.options import INVENTORY_ROLES
from headscarp.runs import RunOutcome, run_pipeline
from headscarp.study import Study
from headscarp.workflow.factor_rasters import build_factor_raster, find_required_blocks
from headscarp.workflow.inputs import FilePath, LayerArgument, assign_roles, parse_argument, read_inputs
from headscarp.workflow.layer_selection import (
    LayerMetadata,
    assign_factor_names,
    check_factor_references,
    find_grid_layer_indices,
    find_overlapping_dems,
    get_coarse_grid_warnings,
    list_terrain_factor_names,
)
from headscarp.workflow.outputs import (
    SusceptibilityMap,
    TableFormat,
    build_audit_table,
    build_run_tables,
    write_results,
)
from headscarp.workflow.run_analysis import analyze_run


def make_susceptibility_map(
    *,
    dem: LayerArgument = None,
    factors: LayerArgument = None,
    inventory: LayerArgument,
    study_area: LayerArgument = None,
    surveyed_area: LayerArgument = None,
    slope_units: LayerArgument = None,
    output_directory: FilePath,
    model: str | Mapping[str, Any] | ModelSettings = DEFAULT_MODEL,
    intervals: int = 8,
    design: Design | Mapping[str, Any] | None = None,
    terrain: TerrainSettings | Mapping[str, Any] | None = None,
    grid_layer: str | None = None,
    analyze: bool = True,
    table_format: TableFormat = "csv",
    progress: Progress = SILENT,
) -> SusceptibilityMap:
    """Read the input files, validate a model on held-out landslides, and write its maps and tables.

    The map is the one that the server makes from the same files and settings. Each of the first six parameters takes
    a path, a `Layer`, or a list of them.

    Args:
        dem: The elevation model, or its tiles. It gives the map's grid and the terrain factors.
        factors: Rasters and polygons. A `Layer` here may instead have the role "imagery" or "features".
        inventory: The landslides. A `Layer` here may instead have the role "non_landslides".
        study_area: Polygons that limit the map.
        surveyed_area: Polygons in which the inventory is complete. Training and validation use only this area.
        slope_units: Polygons to use as the mapping units, if the `units` of `design` is "slope_units".
        output_directory: A new or empty directory. It receives no file unless the call succeeds.
        model: A model's name, or a dictionary of its name and settings, such as `{"name": "rf", "trees": 100}`.
        intervals: The number of intervals, from 2 to 64, that each continuous factor is cut into.
        design: The validation method, seed, sampling and classes, as a `Design` or a dictionary of its fields.
        terrain: The factors to derive from the DEM, as a `TerrainSettings` or a dictionary of its fields.
        grid_layer: The name of the raster layer whose grid the map has. The default is the DEM, or else the first.
        analyze: Whether to add the explanation tables, and the scores and warnings that need further training runs.
        table_format: "csv" for one file per table, or "xlsx" for one workbook.
        progress: Receives the completed fraction and the current step.

    Raises:
        LayerQuestionError: A layer is ambiguous or misplaced. The message gives the options that resolve it.
        InputError: A file or a setting is invalid, or the inputs cannot give a map.
        LimitError: An input is too large.
    """
    model_fields = {"name": model} if isinstance(model, str) else model
    model_settings: ModelSettings = parse_argument("model", AnyModelSettings, model_fields)
    study_design: Design = parse_argument("design", Design, {} if design is None else design)
    terrain_settings: TerrainSettings = parse_argument("terrain", TerrainSettings, {} if terrain is None else terrain)
    intervals = parse_argument("intervals", IntervalCount, intervals)
    parse_argument("table_format", TableFormat, table_format)
    inputs = [
        *assign_roles("dem", dem, "dem"),
        *assign_roles("factors", factors, "factor", "imagery", "features"),
        *assign_roles("inventory", inventory, "inventory", "non_landslides"),
        *assign_roles("study_area", study_area, "study_area"),
        *assign_roles("surveyed_area", surveyed_area, "surveyed_area"),
        *assign_roles("slope_units", slope_units, "slope_units"),
    ]
    if study_design.units != "slope_units" and any(role == "slope_units" for _, role in inputs):
        raise InputError("invalid_request", 'slope_units requires design={"units": "slope_units"}, got units="cells".')
    output_path = Path(output_directory).absolute()

    with _stage_output(output_path) as staging_directory:
        layers = read_inputs(inputs, progress.begin_stage(0, 0.1))
        metadata = [_get_metadata(layer) for layer in layers]
        _check_layers(metadata, terrain_settings, study_design, model_settings)
        grid = _choose_grid(metadata, grid_layer)
        study = _build_study(layers, grid, terrain_settings, study_design, progress.begin_stage(0.1, 0.3))

        run_end = 0.7 if analyze else 1
        outcome = run_pipeline(study, model_settings, intervals, staging_directory, progress.begin_stage(0.3, run_end))
        if analyze:
            _add_analysis(outcome, study, progress.begin_stage(run_end, 1))

        summary = study.summary()
        summary.notes += get_coarse_grid_warnings(metadata, grid)
        validation = study_design.validation
        tables = build_run_tables(outcome.result, outcome.details, model_settings.name, intervals, validation)
        audit_table = build_audit_table(layers)
        result = SusceptibilityMap(
            maps={path.stem: output_path / path.name for path in sorted(staging_directory.glob("*.tif"))},
            notes=[*summary.notes, *get_result_warnings(outcome.result, validation)],
            tables=tables | {audit_table.name: audit_table},
            study_summary=summary,
            run_result=outcome.result,
            validation=validation,
        )
        write_results(result, staging_directory, table_format)
    progress.report(1)
    return result


@contextmanager
def _stage_output(output_directory: Path) -> Iterator[Path]:
    """Yield a temporary directory whose files move to `output_directory` if the body succeeds.

    An `output_directory` that is in use is refused, because the maps of two runs could otherwise be mixed in it.
    """
    if output_directory.exists() and (not output_directory.is_dir() or any(output_directory.iterdir())):
        raise InputError(
            "output_in_use",
            f"output_directory must be a new or empty directory, got {str(output_directory)!r}. Choose another.",
        )
    output_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="incomplete-", dir=output_directory) as staging_directory:
        yield Path(staging_directory)
        for path in sorted(Path(staging_directory).iterdir()):
            path.rename(output_directory / path.name)


def _get_metadata(layer: ImportedLayer) -> LayerMetadata:
    return LayerMetadata(layer.name, layer.role, layer.data.grid if isinstance(layer.data, Raster) else None)


def _check_layers(
    layers: Sequence[LayerMetadata], terrain: TerrainSettings, design: Design, model: ModelSettings
) -> None:
    """Raise `InputError` unless `layers` has landslides, a factor, at most one DEM, and every factor that is named."""
    if not any(layer.role == "inventory" for layer in layers):
        raise InputError("no_inventory", 'inventory must include a layer of landslides, with the role "inventory".')
    if names := find_overlapping_dems(layers):
        raise InputError(
            "several_dems",
            f"{format_quoted_names(names)} overlap, so they are not tiles of one DEM. Pass only one of them as dem.",
        )
    factor_names = [*list_terrain_factor_names(layers, terrain), *filter(None, assign_factor_names(layers, terrain))]
    if not factor_names:
        raise InputError("no_factors", "The study has no factor. Pass factors, or a dem with terrain factors.")
    check_factor_references(design, [model], factor_names)


def _choose_grid(layers: Sequence[LayerMetadata], grid_layer: str | None) -> Grid:
    rasters = [layer for layer in layers if layer.grid]
    if not rasters:
        raise InputError("no_grid", "The map needs a raster to take its grid from. Pass a dem or a raster factor.")
    candidates = [layer for layer in rasters if grid_layer in (None, layer.name)]
    if grid_layer is not None and len(candidates) != 1:
        raise InputError(
            "unknown_layer",
            f"grid_layer must name exactly one of the raster layers "
            f"{format_quoted_names(layer.name for layer in rasters)}, got {grid_layer!r}.",
        )
    grids = [candidates[index].grid for index in find_grid_layer_indices(candidates)]
    return compute_covering_grid([grid for grid in grids if grid])


def _build_study(
    layers: Sequence[ImportedLayer], grid: Grid, terrain: TerrainSettings, design: Design, progress: Progress
) -> Study:
    """Compute the terrain factors and the factor of each of `layers` on `grid`, and split the inventory into folds."""

    def get_features(*roles: str) -> list[Features]:
        return [layer.data for layer in layers if layer.role in roles and isinstance(layer.data, Features)]

    blocks = find_required_blocks(get_features("study_area"), grid)
    factors: list[Factor] = []
    dem = None
    if tiles := [layer.data for layer in layers if layer.role == "dem" and isinstance(layer.data, Raster)]:
        progress.begin_stage(0, 0.05, "Reading the DEM")
        dem = build_factor_raster(build_mosaic(tiles, "continuous"), "dem", "continuous", grid)
        factors += derive_terrain(dem, terrain, progress=progress.begin_stage(0.05, 0.6), blocks=blocks)

    layer_progress = progress.begin_stage(0.6, 0.8)
    factor_names = assign_factor_names([_get_metadata(layer) for layer in layers], terrain)
    for index, (layer, name) in enumerate(zip(layers, factor_names, strict=True)):
        if name and layer.data is not None:
            step = layer_progress.begin_step(index, len(layers), f"Bringing “{layer.name}” onto the grid")
            kind = layer.kind or "continuous"
            raster = build_factor_raster(layer.data, layer.role, kind, grid, progress=step, blocks=blocks)
            factors.append(Factor(name, kind, raster, layer.labels))

    return Study(
        factors,
        get_features(*INVENTORY_ROLES),
        get_features("study_area"),
        design,
        progress.begin_stage(0.8, 1),
        dem=dem,
        surveyed_areas=get_features("surveyed_area"),
        slope_units=get_features("slope_units"),
    )


def _add_analysis(outcome: RunOutcome, study: Study, progress: Progress) -> None:
    """Add the explanation tables to `outcome`, and the scores and warnings that need the model to be trained again."""
    result = outcome.result
    analysis = analyze_run(
        outcome.cross_validator,
        outcome.models,
        result.frequency_ratios,
        result.metrics,
        study.with_cell_split,
        progress,
    )
    outcome.details.tables += analysis.tables
    result.metrics = analysis.metrics
    result.notes += analysis.notes
