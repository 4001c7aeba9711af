"""The default model: an ensemble on multiscale features, in which each member excludes a fifth of the area."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field

from headscarp.arrays import Floats, Inputs, Mask
from headscarp.encoding.sources import FeatureSource, SourceData
from headscarp.execution.threads import map_in_threads
from headscarp.inventory.keyed_random import draw_keyed_uniforms
from headscarp.models.base import Model, ModelSettings
from headscarp.models.scaling import index_of
from headscarp.models.training import Training
from headscarp.progress import SILENT, Progress

if TYPE_CHECKING:
    from headscarp.gpu.batching import GpuProgram
    from headscarp.models.auto.cpu_prediction import CompiledEnsemble

_GPU_TOLERANCE = 1e-4
_AREA_PARTITION_COUNT = 5
# From this scale upwards, in cells, the features no longer resolve the scars of the mapped landslides.
_SCAR_FREE_SCALE = 4


class AutoSettings(ModelSettings):
    """Boosted trees and smooth curves, on the factors and on the ground round each cell. Needs no tuning."""

    model_config = ConfigDict(title="Automatic")

    name: Literal["auto"] = "auto"
    members: int = Field(5, ge=2, le=50, title="Members", description="Each leaves out a fifth of the ground.")
    trees: int = Field(200, ge=20, le=1000, title="Trees", description="For each of a member's two parts.")
    finest_scale: int = Field(
        1,
        ge=1,
        le=8,
        title="Finest scale of context",
        description="In cells. Raise it to 4 to see how much skill comes from scars that the layers show.",
    )

    def without_finest_scales(self) -> Self | None:
        """Return a copy with a `finest_scale` of 4, or None if `finest_scale` is already at least 4."""
        if self.finest_scale >= _SCAR_FREE_SCALE:
            return None
        return self.model_copy(update={"finest_scale": _SCAR_FREE_SCALE})


class AutoEnsemble(Model[AutoSettings]):
    """The `auto` model, whose index is the logistic function of the members' mean log-odds.

    `learned` holds the `tests`, `leaves` and `curves` of `fit_ensemble_member`, each with a leading axis of members.
    """

    has_members = True
    min_non_landslide_count = 30_000

    @classmethod
    def create_source(cls, settings: AutoSettings, data: SourceData, progress: Progress = SILENT) -> FeatureSource:
        """Return the source of the multiscale features of `data`, from `settings.finest_scale` upwards."""
        from headscarp.encoding.multiscale.source import MultiscaleSource

        return MultiscaleSource(data, settings.finest_scale, progress)

    def fit(self, training: Training, progress: Progress = SILENT) -> Self:
        """Train the members on `training`, on all CPU cores."""
        from threadpoolctl import threadpool_limits

        from headscarp.models.auto.cpu_prediction import round_leaf_values
        from headscarp.models.auto.member_training import fit_ensemble_member

        self._reset_gpu_state()
        rng = np.random.default_rng(self.seed)
        masks = _create_member_masks(training, self.settings.members, rng)
        member_rngs = rng.spawn(len(masks))

        def fit_member(member: int) -> dict[str, np.ndarray]:
            return fit_ensemble_member(training, masks[member], self.settings.trees, member_rngs[member])

        # The order of a threaded sum, and therefore its rounding, depends on the number of cores.
        with threadpool_limits(1):
            members = list(map_in_threads(fit_member, range(len(masks)), progress))
        self.encoding = training.encoding
        self.learned = {name: np.stack([member[name] for member in members]) for name in members[0]}
        self.learned["leaves"] = round_leaf_values(self.learned["leaves"])
        vars(self).pop("_compiled", None)
        return self

    def predict(self, inputs: Inputs) -> Floats:
        """Return the ensemble's index for each cell of `inputs`, which is bytes with shape (features, cells)."""
        return self._predict_with_fallback(inputs, self._predict_on_cpu, self._create_gpu_program, _GPU_TOLERANCE)

    def members(self, inputs: Inputs) -> Floats:
        """Return each member's index for `inputs`, with shape (members, cells)."""
        return self.predict_with_members(inputs)[1:]

    def predict_with_members(self, inputs: Inputs) -> Floats:
        """Return the ensemble's index and then each member's, from one evaluation of the trees."""
        create_program = partial(self._create_gpu_program, by_member=True)
        return self._predict_with_fallback(
            inputs, self._predict_with_members_on_cpu, create_program, _GPU_TOLERANCE, "members' prediction"
        )

    def _create_gpu_program(self, device: str, by_member: bool = False) -> "GpuProgram":
        from headscarp.models.auto.gpu_prediction import AutoGpuProgram

        return AutoGpuProgram(self.learned, device, by_member)

    def _predict_on_cpu(self, inputs: Inputs) -> Floats:
        return index_of(self._compiled.predict_log_odds(inputs)[0])

    def _predict_with_members_on_cpu(self, inputs: Inputs) -> Floats:
        return index_of(self._compiled.predict_log_odds(inputs))

    @cached_property
    def _compiled(self) -> "CompiledEnsemble":
        from headscarp.models.auto.cpu_prediction import CompiledEnsemble

        return CompiledEnsemble(self.learned["tests"], self.learned["leaves"], self.learned["curves"])


def _create_member_masks(training: Training, member_count: int, rng: np.random.Generator) -> list[Mask]:
    """Return the mask of the cells that each member may train on.

    The spatial blocks are divided into five partitions, and each member excludes one. Every five members get a new
    division. A member excludes nothing if it would otherwise have only one label.
    """
    block_ids, block_indices = np.unique(training.spatial_blocks, return_inverse=True)
    masks: list[Mask] = []
    while len(masks) < member_count:
        # The division does not depend on the landslides, so that a few more of them cannot rearrange it.
        block_ranks = np.argsort(np.argsort(draw_keyed_uniforms(block_ids, rng)))
        partitions = block_ranks[block_indices] % _AREA_PARTITION_COUNT
        masks += [partitions != partition for partition in range(_AREA_PARTITION_COUNT)]
    return [mask | (len(np.unique(training.labels[mask])) < 2) for mask in masks[:member_count]]
