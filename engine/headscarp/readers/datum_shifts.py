"""Detection of a datum whose shift to WGS 84 is unknown, and CRSs that carry a shift that the user gave.

Where PROJ knows no transformation, it silently applies none, which can misplace a layer by a kilometre.
"""

import math
import warnings
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from pyproj import CRS, Geod, Transformer
from pyproj.crs import BoundCRS
from pyproj.crs.coordinate_operation import ToWGS84Transformation
from pyproj.transformer import TransformerGroup

from headscarp.grids.crs import LONLAT_CRS, transform_points
from headscarp.readers.audit import Choice, Question
from headscarp.readers.options import NONE_OPTION, parse_datum_shift

_WGS84_SEMI_MAJOR_AXIS = 6378137
_MAX_CHOICES = 4
_SHIFTED_DATUM_SUFFIX = " with a given shift"


def apply_datum_shift(crs: str, datum_shift: str) -> str:
    """Return `crs` as WKT whose transformation to WGS 84 has the parameters in the option `datum_shift`."""
    definition = CRS(crs)
    source = definition.source_crs if definition.is_bound and definition.source_crs else definition
    source = CRS.from_json_dict(_rename_datum(source.to_json_dict()))
    assert source.geodetic_crs
    transformation = ToWGS84Transformation(source.geodetic_crs, *parse_datum_shift(datum_shift))
    return BoundCRS(source, LONLAT_CRS, transformation).to_wkt()


def get_embedded_shift(crs: str, point: tuple[float, float]) -> str | None:
    """Return the TOWGS84 parameters of `crs` as a `datum_shift`, if PROJ knows no shift at `point` without them."""
    definition = CRS(crs)
    source, operation = definition.source_crs, definition.coordinate_operation
    if definition.is_bound and source and operation and operation.towgs84:
        return _format_shift(operation.towgs84) if is_datum_shift_unknown(source.to_wkt(), *point) else None
    return None


def _format_shift(parameters: Iterable[float]) -> str:
    return ",".join(f"{value:.6f}".rstrip("0").rstrip(".") for value in parameters)


def _rename_datum(definition: dict[str, Any]) -> dict[str, Any]:
    """Return a PROJJSON CRS without its registered names. GDAL drops a GeoTIFF's shift if it recognises the datum."""
    renamed = {key: value for key, value in definition.items() if key not in ("id", "ids")}
    renamed["name"] = renamed["name"].removesuffix(_SHIFTED_DATUM_SUFFIX) + _SHIFTED_DATUM_SUFFIX
    return renamed | {key: _rename_datum(renamed[key]) for key in ("base_crs", "datum") if key in renamed}


@lru_cache(maxsize=256)
def is_datum_shift_unknown(crs: str, x: float, y: float) -> bool:
    """Return True if PROJ converts the point `x`, `y` in `crs` to WGS 84 without the shift that its datum needs."""
    ellipsoid = CRS(crs).ellipsoid
    # Datums on the GRS 80 ellipsoid are geocentric, and a sphere is a convention for WGS 84 coordinates.
    if (
        not ellipsoid
        or abs(ellipsoid.semi_major_metre - _WGS84_SEMI_MAJOR_AXIS) < 0.5
        or not ellipsoid.inverse_flattening
    ):
        return False
    transformer = Transformer.from_crs(crs, LONLAT_CRS, always_xy=True)
    return (
        math.isfinite(transformer.transform(x, y)[0])
        and "Ballpark" in transformer.get_last_used_operation().description
    )


def create_datum_question(
    name: str, crs: str, point: tuple[Any, Any], project_shifts: Sequence[tuple[str, str]]
) -> Question:
    """Create the question for the layer `name`, whose datum shift is unknown at `point` in `crs`.

    `project_shifts` has the name and the `datum_shift` of each of the project's other layers on the same datum.
    """
    location = transform_points(*point, crs, LONLAT_CRS)

    def create_choice(label: str, shift: str) -> Choice:
        shifted = (
            location if shift == NONE_OPTION else transform_points(*point, apply_datum_shift(crs, shift), LONLAT_CRS)
        )
        distance = Geod(ellps="WGS84").inv(*location, *shifted)[2]
        return Choice(label=label, answer={"datum_shift": shift}, preview=f"It moves by {distance:,.0f} m")

    labels_by_shift = {shift: f"The same as for “{layer_name}”" for layer_name, shift in project_shifts}
    likely = {"datum_shift": next(iter(labels_by_shift))} if len(labels_by_shift) == 1 else None
    for shift, label in _list_published_shifts(crs, location)[:_MAX_CHOICES]:
        labels_by_shift.setdefault(shift, label)
    return Question(
        code="unknown_datum_shift",
        text=f"“{name}” is on the datum {get_datum_name(crs)}, whose shift to WGS 84 is not known at this location. "
        "Without it, the layer can lie hundreds of metres from GPS positions and other layers. What is the shift? "
        "Give the X, Y and Z translations in metres that the national mapping agency publishes, or none.",
        options=["datum_shift"],
        choices=[create_choice(label, shift) for shift, label in labels_by_shift.items()],
        likely=likely,
    )


def get_datum_name(crs: str) -> str:
    """Return the name that the datum of `crs` has without a given shift."""
    datum = CRS(crs).datum
    return datum.name.removesuffix(_SHIFTED_DATUM_SUFFIX) if datum else ""


def _list_published_shifts(crs: str, location: tuple[Any, Any]) -> list[tuple[str, str]]:
    """Return the shift and a label of each registered transformation of the datum, nearest to `location` first."""
    with warnings.catch_warnings(action="ignore"):
        transformers = TransformerGroup(CRS(crs).geodetic_crs, LONLAT_CRS, always_xy=True).transformers
    shifts = []
    for transformer in transformers:
        steps = [step for step in transformer.operations or () if not step.method_name.startswith("Axis Order")]
        if len(steps) == 1 and steps[0].towgs84 and (area := transformer.area_of_use):
            center = (area.west + area.east) / 2, (area.south + area.north) / 2
            shift = _format_shift(steps[0].towgs84)
            label = f"{shift}, which is published for {area.name.rstrip('.')[:80]}"
            shifts.append((Geod(ellps="WGS84").inv(*location, *center)[2], shift, label))
    return [(shift, label) for _, shift, label in sorted(shifts)]
