"""Conversion of fitted models to and from named arrays, and storage of such arrays in `.npz` files without pickle.

A model's keys are `sizes`, `ratios` if its encoding has them, and `learned.NAME` for each of its learned arrays. They
must never change, because saved models must load in every later release.
"""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from headscarp.arrays import NamedArrays
from headscarp.encoding.columns import Encoding
from headscarp.models.base import Model


def serialize_model(model: Model[Any]) -> dict[str, np.ndarray]:
    """Return the encoding and the learned arrays of a fitted `model`. Its settings are not included."""
    arrays: dict[str, np.ndarray] = {"sizes": model.encoding.sizes}
    if model.encoding.ratios is not None:
        arrays["ratios"] = model.encoding.ratios
    return arrays | add_key_prefix("learned", model.learned)


def restore_model(model: Model[Any], arrays: NamedArrays) -> Model[Any]:
    """Load `arrays` into an unfitted `model`, which must have the settings of the serialised one, and return it."""
    model.encoding = Encoding(arrays["sizes"], arrays.get("ratios"))
    model.learned = extract_prefixed_arrays("learned", arrays)
    return model


def hash_arrays(arrays: NamedArrays) -> str:
    """Return a hash of the names and bytes of `arrays` as 32 hexadecimal digits, which is the same in any process."""
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(name.encode() + np.asarray(arrays[name]).tobytes())
    return digest.hexdigest()[:32]


def add_key_prefix(prefix: str, arrays: NamedArrays) -> dict[str, np.ndarray]:
    """Return `arrays` with `prefix` and a dot before each key."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def extract_prefixed_arrays(prefix: str, arrays: NamedArrays) -> dict[str, np.ndarray]:
    """Return the `arrays` whose keys start with `prefix` and a dot, with that part of each key removed."""
    return {name.removeprefix(f"{prefix}."): arrays[name] for name in arrays if name.startswith(f"{prefix}.")}


def save_arrays(path: Path, arrays: NamedArrays) -> None:
    """Write `arrays` to `path` in the uncompressed `.npz` format, whatever the extension of `path` is."""
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    """Read every array of the `.npz` file at `path` into memory. Pickled objects are rejected."""
    with np.load(path, allow_pickle=False) as file:
        return dict(file)
