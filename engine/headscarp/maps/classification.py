"""Divide a susceptibility index into classes, and tabulate the classes' areas and landslides."""

import json
from collections.abc import Sequence

import numpy as np

from headscarp.arrays import Bytes, Floats
from headscarp.design import Classing
from headscarp.encoding.breaks import classify_values, compute_breaks, compute_quantile_breaks
from headscarp.errors import InputError
from headscarp.execution.threads import map_in_threads
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster, Raster
from headscarp.inventory.study_domain import StudyDomain
from headscarp.maps.distribution import make_flat_index_error
from headscarp.results import ClassArea, Distribution, RateCurves
from headscarp.units.cells import CELL_SAMPLE_SIZE

_CLASS_NAMES_BY_COUNT = {
    2: ("low", "high"),
    3: ("low", "moderate", "high"),
    4: ("low", "moderate", "high", "very high"),
    5: ("very low", "low", "moderate", "high", "very high"),
}


def choose_class_edges(
    index: Raster, domain: StudyDomain, classing: Classing, distribution: Distribution, rates: RateCurves | None
) -> Floats:
    """Compute the increasing index values that separate the classes, from a sample of the cells of `domain`.

    `classing` selects the method, `distribution` gives the range of `index`, and `rates` is required only by the
    method "landslide_shares". Tied values can give fewer edges than requested. Raises `InputError` if the result
    would be a single class.
    """
    cells = domain.cells
    if classing.method == "edges":
        if not any(distribution.minimum <= edge < distribution.maximum for edge in classing.edges):
            raise InputError(
                "edges_outside_index",
                f"The index runs from {distribution.minimum:.4g} to {distribution.maximum:.4g}, so those edges would "
                "put all of the map in one class. Choose edges within that range.",
            )
        return np.array(classing.edges, float)
    if classing.method == "landslide_shares":
        if not rates:
            raise InputError("no_rates", "This run has no prediction-rate curve to class by. Choose another method.")
        top_area_fractions = np.interp(classing.landslide_shares, rates.prediction_rate, rates.area_share)
        cell_ids = domain.sample_surveyed_cells(CELL_SAMPLE_SIZE, np.random.default_rng(0))
        values = cells.read_values(index, cell_ids)
        edges = compute_quantile_breaks(values, 1 - top_area_fractions, domain.get_cell_areas(cell_ids))
    elif classing.method == "quantile":
        coordinates = cells.get_coordinates(cells.sample_ids())
        quantiles = np.arange(1, classing.count) / classing.count
        areas = cells.geodesic_metrics.compute_areas_at(*coordinates)
        edges = compute_quantile_breaks(index.read_cells(*coordinates), quantiles, areas)
    else:
        values = cells.read_values(index, cells.sample_ids())
        edges = compute_breaks(values, classing.count, classing.method, distribution.minimum, distribution.maximum)
    if not edges.size:
        raise make_flat_index_error()
    return edges


def compute_class_areas(
    index: Raster, domain: StudyDomain, edges: Floats, distribution: Distribution, rates: RateCurves | None
) -> list[ClassArea]:
    """Tabulate the classes into which `edges` divides `index`, from the lowest to the highest.

    Areas are geodesic and are summed over every mapped cell of `domain`. `distribution` gives the outer limits of the
    first and last class. Without `rates`, the classes have no held-out share.
    """
    from headscarp.kernels.area_sums import sum_areas_by_class

    cells = domain.cells
    class_count = len(edges) + 1

    def sum_block_areas(block_index: int) -> Floats:
        """Return the block's mapped area and its surveyed area in each class."""
        class_indices = classify_values(cells.read_block_values(index, block_index), edges)
        cell_areas = cells.get_block_areas(block_index)
        mapped_areas = sum_areas_by_class(class_indices, cell_areas, class_count)
        if domain.is_fully_surveyed:
            return np.stack([mapped_areas, mapped_areas])
        surveyed_cell_areas = cell_areas * domain.get_surveyed_mask(block_index)
        return np.stack([mapped_areas, sum_areas_by_class(class_indices, surveyed_cell_areas, class_count)])

    areas, surveyed_areas = np.sum(list(map_in_threads(sum_block_areas, cells.block_indices)), axis=0)
    landslide_coordinates = cells.get_coordinates(np.unique(domain.inventory.landslides.cell_ids))
    landslide_areas = np.bincount(
        classify_values(index.read_cells(*landslide_coordinates), edges),
        cells.geodesic_metrics.compute_areas_at(*landslide_coordinates),
        class_count,
    )
    held_out_fractions = _compute_held_out_fractions(surveyed_areas, rates) if rates else None
    limits = [min(distribution.minimum, edges[0]), *edges.tolist(), max(distribution.maximum, edges[-1])]
    return [
        ClassArea(
            name=name,
            lower=limits[class_index],
            upper=limits[class_index + 1],
            area_km2=areas[class_index] / 1e6,
            area_share=areas[class_index] / areas.sum(),
            landslide_share=landslide_areas[class_index] / landslide_areas.sum(),
            held_out_share=held_out_fractions[class_index] if held_out_fractions else None,
        )
        for class_index, name in enumerate(_get_class_names(class_count))
    ]


def _compute_held_out_fractions(surveyed_areas: Floats, rates: RateCurves) -> list[float]:
    """Read each class's fraction of the held-out landslides from the prediction-rate curve.

    Those landslides were scored by their own folds' models, not by the map's, so they are assigned by rank: a class
    that is the top 10% of the surveyed area gets the landslides that were in the top 10% under their fold's model.
    """
    cumulative_areas = np.cumsum(surveyed_areas[::-1])
    captured = np.interp(cumulative_areas / surveyed_areas.sum(), rates.area_share, rates.prediction_rate)
    return np.diff(captured * (cumulative_areas > 0), prepend=0)[::-1].tolist()


def _get_class_names(class_count: int) -> Sequence[str]:
    if class_count in _CLASS_NAMES_BY_COUNT:
        return _CLASS_NAMES_BY_COUNT[class_count]
    return [f"class {code} of {class_count}" for code in range(1, class_count + 1)]


def get_class_edges(classes: Sequence[ClassArea]) -> Floats:
    """Return the index values that separate `classes`."""
    return np.array([class_area.upper for class_area in classes[:-1]])


def get_class_indices(values: Floats, classes: Sequence[ClassArea]) -> Bytes:
    """Return, for each of the susceptibility `values`, the position of its class in `classes`."""
    return classify_values(values, get_class_edges(classes))


def make_class_raster(index: Raster, classes: Sequence[ClassArea]) -> Raster:
    """Return a computed raster of the class codes of `index`: 1 for the first of `classes`, and NaN for no data."""

    def read_class_codes(window: Window) -> Floats:
        values = index.read(window)
        return np.where(np.isnan(values), np.nan, get_class_indices(values, classes) + 1)

    return ComputedRaster(index.grid, read_class_codes)


def build_geotiff_tags(model_json: str, classes: Sequence[ClassArea]) -> dict[str, str]:
    """Build the GeoTIFF tags that record a map's model settings, `model_json`, and the limits of its `classes`."""
    class_limits = [class_area.model_dump(include={"name", "lower", "upper"}) for class_area in classes]
    return {"model": model_json, "classes": json.dumps(class_limits)}
