"""Resolution of a layer's CRS from the user's options and the file's metadata."""

from dataclasses import replace
from functools import partial

import numpy as np
from pyproj import CRS

from headscarp.arrays import Floats
from headscarp.errors import InputError
from headscarp.grids.crs import LONLAT_CRS, compute_lonlat_bounds, format_crs_title, parse_crs
from headscarp.readers.audit import AmbiguousInputError, create_ambiguity_error
from headscarp.readers.coordinate_readings import has_packed_angle_digits, unpack_angles
from headscarp.readers.datasets import Dataset
from headscarp.readers.datum_shifts import apply_datum_shift, get_embedded_shift
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.options import NONE_OPTION
from headscarp.readers.position_search import (
    create_reading_question,
    format_position,
    get_center,
    is_in_area_of_use,
    list_fitting_readings,
)


def read_declared_crs(dataset: Dataset, embedded_crs: str | None = None) -> str | None:
    """Return `embedded_crs`, or else the .prj of `dataset`, as WKT. Return None if it is missing or invalid."""
    sidecar = dataset.find_sidecar(".prj")
    text = embedded_crs or ""
    if sidecar and not text:
        text = sidecar.read_bytes()[:20_000].decode("utf-8-sig", "replace")
    try:
        crs = parse_crs(text)
    except InputError:
        return None
    # GeoPackages use this name for a missing CRS.
    return None if CRS(crs).name.startswith("Undefined") else crs


def resolve_crs(layer: ImportedLayer, declared_crs: str | None) -> str:
    """Set and return the CRS of `layer`: the one in its options, or else `declared_crs`.

    `layer.bounds` must be set. `AmbiguousInputError` is raised if there is no CRS, or if the bounds are invalid in it.
    """
    assert layer.bounds
    west, south, east, north = layer.bounds
    extent = f"x {west:,.6f} to {east:,.6f}, y {south:,.6f} to {north:,.6f}".replace(".000000", "")
    crs = parse_crs(layer.options.crs) if layer.options.crs else declared_crs
    if not crs:
        raise _create_crs_error(layer, f"“{layer.name}” does not say which CRS its coordinates ({extent}) are in.")
    if not (lonlat_bounds := compute_lonlat_bounds(layer.bounds, crs)):
        symptom = f"has coordinates ({extent}) that do not fit {format_crs_title(crs)}"
        is_plausible = partial(is_in_area_of_use, crs)
        fits = list_fitting_readings(layer.options, layer.bounds, [crs], is_plausible, is_vector=layer.is_vector)
        # Without other layers there is evidence for one change at most, and any number can be read as an angle.
        fits = [replace(fit, is_guess="swap_xy" not in fit.answer) for fit in fits if len(fit.answer) == 1]
        if fits:
            raise AmbiguousInputError(create_reading_question(layer.name, symptom, "no_crs", fits))
        raise _create_crs_error(layer, f"“{layer.name}” {symptom}.")
    layer.audit.read.append(f"The CRS is {format_crs_title(crs)}{', as given' if layer.options.crs else ''}.")
    datum_shift = layer.options.datum_shift or get_embedded_shift(crs, get_center(layer.bounds))
    if datum_shift and datum_shift != NONE_OPTION:
        crs = apply_datum_shift(crs, datum_shift)
        lonlat_bounds = compute_lonlat_bounds(layer.bounds, crs) or lonlat_bounds
        layer.audit.read.append(f"Its datum is shifted to WGS 84 by {datum_shift}.")
    layer.audit.read.append(f"It lies around {format_position(lonlat_bounds)}.")
    layer.crs = crs
    return crs


def check_angle_format(layer: ImportedLayer, points: Floats) -> None:
    """Raise `AmbiguousInputError` if the digits of `points`, those of `layer`, are more like ddd.mmss than degrees."""
    assert layer.crs
    assert layer.bounds
    if layer.options.angle_format or not CRS(layer.crs).is_geographic or not has_packed_angle_digits(points):
        return
    west, south, east, north = unpack_angles(np.array(layer.bounds), "ddd.mmss").tolist()
    raise create_ambiguity_error(
        "unknown_angle_format",
        f"No coordinate of “{layer.name}” has 60 or more where minutes and seconds would be. Does a number such as "
        f"{points[0, 0]:.8g} hold degrees, minutes and seconds?",
        "angle_format",
        [
            ("Yes, as ddd.mmss", "ddd.mmss", f"It lies around {format_position((west, south, east, north))}"),
            ("No, decimal degrees", "decimal", f"It lies around {format_position(layer.bounds)}"),
        ],
    )


def _create_crs_error(layer: ImportedLayer, symptom: str) -> AmbiguousInputError:
    assert layer.bounds
    bounds = compute_lonlat_bounds(layer.bounds, LONLAT_CRS)
    choices = (
        [(format_crs_title(LONLAT_CRS), LONLAT_CRS, f"It lies around {format_position(bounds)}")] if bounds else []
    )
    return create_ambiguity_error(
        "no_crs", f"{symptom} Which CRS is it in?", "crs", choices, LONLAT_CRS if bounds else None
    )
