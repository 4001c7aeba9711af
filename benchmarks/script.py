"""The baseline script, as an analyst would write it: rasterio, NumPy and scikit-learn, on all cores."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ckmeans
import numpy as np
import pyogrio.raw
import rasterio
import shapely
from rasterio.features import rasterize
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from benchmarks.timing import measure_usage
from headscarp.synthetic.study_area import SyntheticArea

type Predictor = Callable[[Any], Any]
"""A function from the inputs of many cells to one value per cell."""

_BREAKS_SAMPLE_SIZE = 100_000
_CHUNK_SIZE = 100_000


@dataclass(frozen=True)
class ScriptResult:
    """The script's score, its trained forest and inputs, and the time that it spent in prediction."""

    auc: float
    forest: Any
    codes: Any
    """Bin codes, with the shape (factors, cells)."""
    ratio_tables: list[Any]
    predict_seconds: float


class FactorStack:
    """The values of `factors` in the cells where none is missing, with a balanced sample that is split 70/30."""

    def __init__(self, factors: Mapping[str, Path], categorical: Collection[str], inventory: Path) -> None:
        self._rng = np.random.default_rng(0)
        self._categorical = categorical
        layers = {}
        for name, path in factors.items():
            with rasterio.open(path, num_threads="all_cpus") as file:
                layers[name] = file.read(1, masked=True)
                self._profile = file.profile
        self._is_valid = ~np.any([np.ma.getmaskarray(layer) for layer in layers.values()], axis=0)
        self.values = {name: layer.data[self._is_valid] for name, layer in layers.items()}

        outlines = shapely.from_wkb(pyogrio.raw.read(inventory)[2])
        landslide_raster = rasterize(outlines, self._is_valid.shape, transform=self._profile["transform"])
        self._is_landslide = is_landslide = landslide_raster[self._is_valid] > 0
        non_landslide_indices = self._rng.choice(np.flatnonzero(~is_landslide), is_landslide.sum(), replace=False)
        sample = np.concatenate([np.flatnonzero(is_landslide), non_landslide_indices])
        self.train_indices, self._test_indices = train_test_split(
            sample, train_size=0.7, stratify=is_landslide[sample], random_state=0
        )
        self.train_labels = is_landslide[self.train_indices]

    def encode_factors(self, interval_count: int) -> tuple[Any, list[Any], list[Any]]:
        """Bin each continuous factor into `interval_count` natural breaks, and compute frequency ratios.

        Return the ratios with the shape (cells, factors), each factor's bin codes, and each factor's ratio by code.
        """
        codes, ratio_tables = [], []
        for name, values in self.values.items():
            if name == "aspect":
                code = np.where(values < 0, 8, (values + 22.5) // 45 % 8)
            elif name in self._categorical:
                code = values
            else:
                code = self._classify_values(values, interval_count)
            codes.append(code.astype(np.uint8))
            cell_counts = np.bincount(codes[-1])
            landslide_counts = np.bincount(codes[-1][self._is_landslide], minlength=len(cell_counts))
            area_fractions = np.maximum(cell_counts / len(values), 1e-12)
            ratio_tables.append((landslide_counts / self._is_landslide.sum() / area_fractions).astype(np.float32))
        ratios = np.stack([table[code] for table, code in zip(ratio_tables, codes, strict=True)], axis=1)
        return ratios, codes, ratio_tables

    def compute_test_auc(self, susceptibility: Any) -> float:
        """Return the AUC of `susceptibility`, which has a value for every valid cell, on the test cells."""
        return roc_auc_score(self._is_landslide[self._test_indices], susceptibility[self._test_indices])

    def write_map(self, susceptibility: Any, output_path: Path) -> None:
        """Write `susceptibility` as a GeoTIFF at `output_path`, and five class areas in a CSV file beside it."""
        classes = self._classify_values(susceptibility, 5)
        np.savetxt(output_path.with_suffix(".csv"), np.bincount(classes) * abs(self._profile["transform"].determinant))
        raster = np.full(self._is_valid.shape, np.nan, np.float32)
        raster[self._is_valid] = susceptibility
        profile = {**self._profile, "dtype": "float32", "nodata": np.nan}
        with rasterio.open(output_path, "w", **profile, num_threads="all_cpus") as file:
            file.write(raster, 1)

    def _classify_values(self, values: Any, class_count: int) -> Any:
        clusters = ckmeans.ckmeans(self._rng.choice(values, _BREAKS_SAMPLE_SIZE), class_count)
        return np.digitize(values, [cluster[0] for cluster in clusters[1:]])


def fit_forest(inputs: Any, labels: Any) -> Any:
    """Train a scikit-learn forest of 500 trees on `inputs` and `labels`."""
    return RandomForestClassifier(500, max_features=3, n_jobs=-1, random_state=0).fit(inputs, labels)


def predict_in_chunks(predict: Predictor, inputs: Any) -> Any:
    """Call `predict` on about 100,000 rows of `inputs` at a time, which bounds its memory use."""
    return np.concatenate([predict(chunk) for chunk in np.array_split(inputs, max(1, len(inputs) // _CHUNK_SIZE))])


def run_baseline_script(county: SyntheticArea, output_path: Path) -> ScriptResult:
    """Write a map of `county` to `output_path` by the papers' method.

    That method is 8 natural breaks, frequency ratios, a 70/30 split of cells and a forest of 500 trees.
    """
    stack = FactorStack(county.factors, county.categorical, county.inventory)
    ratios, codes, ratio_tables = stack.encode_factors(8)
    forest = fit_forest(ratios[stack.train_indices], stack.train_labels)
    with measure_usage() as prediction:
        susceptibility = predict_in_chunks(lambda chunk: forest.predict_proba(chunk)[:, 1], ratios)
    stack.write_map(susceptibility, output_path)
    auc = stack.compute_test_auc(susceptibility)
    return ScriptResult(auc, forest, np.stack(codes), ratio_tables, prediction.seconds)
