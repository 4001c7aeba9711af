"""Factors: the rasters that models read, with the meaning of their values."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from headscarp.errors import InputError
from headscarp.grids.rasters import FactorKind, Raster

ELEVATION_NAME_PATTERN = re.compile(r"elev|(?<![a-z])(dem|dtm|dsm|dgm|mdt|alt)(?![a-z])|altitud|height|srtm|aw3d", re.I)


@dataclass(frozen=True)
class Factor:
    """A named raster that models read. Its `kind` determines how it is resampled and binned."""

    name: str
    kind: FactorKind
    raster: Raster
    labels: Mapping[float, str] = field(default_factory=dict)
    """The class names of a categorical factor, by raster value. Classes may have no name."""


def check_setting_factor_names(requested_names: Iterable[str], factor_names: Sequence[str], setting_name: str) -> None:
    """Raise `InputError`, naming `setting_name`, if any of `requested_names` is not in `factor_names`."""
    for name in requested_names:
        if name not in factor_names:
            listed_names = ", ".join(f"“{factor}”" for factor in factor_names)
            raise InputError(
                "unknown_factor", f"{setting_name} names “{name}”, but the study's factors are {listed_names}."
            )
