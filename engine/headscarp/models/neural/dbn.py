"""The deep belief networks of the Ruijin and Zhidan papers, whose index is the softmax output for a landslide."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import ConfigDict

from headscarp.models.neural.base import NetworkModel
from headscarp.models.neural.settings import (
    BeliefSettings,
    Dropout,
    HeadUnits,
    LearningRate,
    RbmLayerSizes,
    RecipeMixin,
)
from headscarp.progress import Progress
from headscarp.tables import Table

if TYPE_CHECKING:
    from headscarp.models.neural.monitor import TrainingMonitor


class DbnSettings(BeliefSettings):
    """Two restricted Boltzmann machines under a head with one hidden layer, fine-tuned by back-propagation."""

    model_config = ConfigDict(title="Deep belief network")

    name: Literal["dbn"] = "dbn"
    layers: RbmLayerSizes = (50, 25)
    head_units: HeadUnits = 10
    learning_rate: LearningRate = 0.03
    dropout: Dropout = 0.0


class LrcDbnSettings(RecipeMixin, BeliefSettings):
    """Five restricted Boltzmann machines, pre-trained with momentum and dropout, under a softmax."""

    model_config = ConfigDict(title="LRC-DBN")
    paper_defaults: ClassVar[Mapping[str, Any]] = {"learning_rate": 1.0, "weighting": "cell"}

    name: Literal["lrc_dbn"] = "lrc_dbn"
    layers: RbmLayerSizes = (20, 40, 40, 80, 40)
    head_units: HeadUnits = 0
    learning_rate: LearningRate = 0.01
    dropout: Dropout = 0.5


class BeliefNetwork[SettingsT: BeliefSettings](NetworkModel[SettingsT]):
    """A stack of pre-trained restricted Boltzmann machines (RBMs) with a softmax head, fine-tuned as a whole."""

    has_logistic_output = True
    trains_folds_together = True
    failure_remedy = "Lower the learning rates, use fewer RBMs, or allow more fine-tuning iterations."

    def train_networks(self, monitors: Sequence["TrainingMonitor"], progress: Progress) -> list[list[Table]]:
        """Train the networks of all `monitors` as one batch, and return each one's `reconstruction` table."""
        from headscarp.models.neural.dbn_training import train_belief_networks

        return [[table] for table in train_belief_networks(monitors, self.settings, self.seed, progress)]


class Dbn(BeliefNetwork[DbnSettings]):
    """The `dbn` model, from the Ruijin paper."""


class LrcDbn(BeliefNetwork[LrcDbnSettings]):
    """The `lrc_dbn` model, from the Zhidan paper."""
