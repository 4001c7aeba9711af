"""The public study areas, read by the engine alone. The data are not distributed with Headscarp."""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from headscarp.derived.settings import TerrainSettings
from headscarp.derived.terrain import derive_terrain
from headscarp.factors import Factor
from headscarp.features import Features
from headscarp.grids.align import align
from headscarp.grids.rasters import Raster, save
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.layers import read_layers
from headscarp.readers.options import LayerOptions, LayerRole

PUBLIC_DATA_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass(frozen=True)
class PublicArea:
    dem: Raster
    factors: list[Factor]
    """The default terrain factors, and the area's categorical layers."""
    landslides: Features
    study_areas: list[Features] = field(default_factory=list)


def collect_with_sidecars(path: Path) -> list[Path]:
    """Return `path` and the neighbouring files that share its stem, ignoring case, and are not layers themselves."""
    candidates = [
        file for file in sorted(path.parent.iterdir()) if file.name.lower().startswith(f"{path.stem.lower()}.")
    ]
    return [path, *(file for file in candidates if file.suffix not in (".tif", ".shp", path.suffix))]


def read_layer_file(path: Path, role: LayerRole, **options: Any) -> list[ImportedLayer]:
    layers = list(read_layers({file.name: file for file in collect_with_sidecars(path)}, role, LayerOptions(**options)))
    for layer in layers:
        if layer.audit.question:
            raise ValueError(f"{path.name}: {layer.audit.question.text}")
    return layers


def read_features(path: Path, role: LayerRole, **options: Any) -> Features:
    (layer,) = read_layer_file(path, role, **options)
    assert isinstance(layer.data, Features)
    return layer.data


def read_factors(path: Path, **options: Any) -> list[Factor]:
    return [
        Factor(layer.name, layer.kind or "continuous", layer.data, layer.labels)
        for layer in read_layer_file(path, "factor", **options)
        if isinstance(layer.data, Raster)
    ]


def read_ecuador_points() -> Features:
    """Read Ecuador's 175 landslides and its 175 supplied non-landslides."""
    return read_features(PUBLIC_DATA_DIRECTORY / "ecuador" / "lsl.csv", "inventory", crs="EPSG:32717", field="lslpts")


@cache
def load_public_area(name: str) -> PublicArea:
    """Load `ecuador` (without its supplied non-landslides), `pakistan`, `hungary`, `gorkha`, `wenchuan` or `oregon`."""
    directory = PUBLIC_DATA_DIRECTORY / name
    if name in ("gorkha", "wenchuan"):
        return _build_area(
            read_factors(directory / "dem.tif"), read_features(directory / "landslides.tif", "inventory")
        )
    if name == "oregon":
        points = read_features(directory / "initiation_points.shp", "inventory", field="none")
        return _build_area(read_factors(directory / "elev_scottsburg.tif"), points)
    if name == "ecuador":
        points = read_ecuador_points()
        landslide_indices = np.flatnonzero(points.values)
        landslides = Features(
            points.crs,
            points.geometries[landslide_indices],
            points.values[landslide_indices],
            points.dates[landslide_indices],
        )
        mask = read_features(directory / "study_mask.gpkg", "study_area")
        return replace(_build_area(read_factors(directory / "ta.tif", band=4), landslides), study_areas=[mask])
    if name == "pakistan":
        layers = [
            factor for stem in ("AW3D30", "Geology", "Landcover") for factor in read_factors(directory / f"{stem}.tif")
        ]
        return _build_area(layers, read_features(directory / "landslides.shp", "inventory"))
    crs = "EPSG:23700"
    layers = [
        factor
        for stem in ("SRTM31_EG_GF_m", "fdt100_14k")
        for factor in read_factors(directory / f"{stem}.sdat", crs=crs)
    ]
    return _build_area(layers, read_features(directory / "scarps.sdat", "inventory", crs=crs))


def _build_area(layers: list[Factor], landslides: Features) -> PublicArea:
    dem = save(layers[0].raster)
    categorical_factors = [
        replace(factor, raster=save(align(factor.raster, dem.grid, factor.kind))) for factor in layers[1:]
    ]
    return PublicArea(dem, derive_terrain(dem, TerrainSettings()) + categorical_factors, landslides)
