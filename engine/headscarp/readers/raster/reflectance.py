"""Checks that the bands of a spectral index hold reflectances, and are in the right order."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headscarp.arrays import Floats
from headscarp.readers.audit import AmbiguousInputError, Choice, Question
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.raster.files import RasterFile


class _Encoding(NamedTuple):
    """A product whose reflectance is `scale` × digital number + `offset`. `name_pattern` matches its file names."""

    title: str
    scale: float
    offset: float
    name_pattern: str


# A scale alone cancels out of a normalised difference, so only encodings with an offset matter.
_ENCODINGS = (
    _Encoding("Landsat Collection 2 Level-2", 2.75e-5, -0.2, r"L[CEOT]0\d_L2S[PR]_"),
    _Encoding("Landsat 8 or 9 Level-1", 2e-5, -0.1, r"L[CO]0[89]_L1(TP|GT|GS)_"),
    _Encoding("Sentinel-2, processed since January 2022", 1e-4, -0.1, r"_N0[4-9]\d\d_"),
)
# Atmospheric correction leaves shadows and water slightly below zero.
_MIN_REFLECTANCE = -0.03
# Without an offset, reflectances are stored times 10,000, and all land but desert has cells darker than 0.1.
_MIN_OFFSET_NUMBER = 1000
_DARK_QUANTILE = 0.02
# Land is brighter in the near infrared than in red.
_LAND_QUANTILE = 0.9


def check_reflectances(
    layer: ImportedLayer,
    index: str,
    first: Floats,
    second: Floats,
    files: Sequence[RasterFile],
    band_names: Sequence[str],
) -> None:
    """Raise `AmbiguousInputError` if `first` and `second`, samples of the bands of `index` from `files`, are suspect.

    `band_names` are the colours of all the bands, in order.
    """
    options = layer.options
    if not len(first) or options.accept_values:
        return
    if options.scale is None and options.offset is None:
        darkest = np.quantile(np.minimum(first, second), _DARK_QUANTILE)
        encodings = [
            encoding for encoding in _ENCODINGS if darkest * encoding.scale + encoding.offset > _MIN_REFLECTANCE
        ]
        if darkest > _MIN_OFFSET_NUMBER:
            raise _create_encoding_error(index, first, second, encodings, files)
    if index == "ndvi" and np.quantile(first - second, _LAND_QUANTILE) < 0:
        raise _create_order_error(first, second, band_names)


def _describe_index(index: str, first: Floats, second: Floats) -> str:
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.clip(np.nan_to_num((first - second) / (first + second)), -1, 1)
    return "{} from about {:.2f} to {:.2f}".format(index.upper(), *np.quantile(values, [0.01, 0.99]))


def _create_order_error(nir: Floats, red: Floats, band_names: Sequence[str]) -> AmbiguousInputError:
    swapped_names = ",".join({"red": "nir", "nir": "red"}.get(name, name) for name in band_names)
    return AmbiguousInputError(
        Question(
            code="swapped_bands",
            text="The red band is brighter than the near infrared in nearly every cell, as it is only over water or "
            "snow. Are the two bands exchanged?",
            options=["bands", "accept_values"],
            choices=[
                Choice(label="Yes", answer={"bands": swapped_names}, preview=_describe_index("ndvi", red, nir)),
                Choice(label="No", answer={"accept_values": True}, preview=_describe_index("ndvi", nir, red)),
            ],
        )
    )


def _create_encoding_error(
    index: str, first: Floats, second: Floats, encodings: Sequence[_Encoding], files: Sequence[RasterFile]
) -> AmbiguousInputError:
    choices, likely = [], None
    for title, scale, offset, name_pattern in encodings:
        preview = _describe_index(index, first * scale + offset, second * scale + offset)
        choices.append(Choice(label=title, answer={"scale": scale, "offset": offset}, preview=preview))
        if all(re.search(name_pattern, file.name) for file in files):
            likely = choices[-1].answer
    preview = _describe_index(index, first, second)
    choices.append(Choice(label="They have no offset", answer={"offset": 0}, preview=preview))
    return AmbiguousInputError(
        Question(
            code="unknown_reflectance_scale",
            text=f"Even the darkest cells of the bands hold about {np.minimum(first, second).min():,.0f}, so they "
            f"seem to be digital numbers with an offset, which would distort the {index.upper()}. "
            "Which product are they?",
            options=["scale", "offset"],
            choices=choices,
            likely=likely,
        )
    )
