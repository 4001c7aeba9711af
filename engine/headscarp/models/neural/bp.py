"""The back-propagation network of the Ruijin paper, whose index is v · σ(W x + a) + b, clipped to 0..1."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import ConfigDict

from headscarp.models.neural.base import NetworkModel
from headscarp.models.neural.settings import PerceptronSettings, RecipeMixin
from headscarp.progress import Progress
from headscarp.tables import Table

if TYPE_CHECKING:
    from headscarp.models.neural.monitor import TrainingMonitor


class BpSettings(RecipeMixin, PerceptronSettings):
    """A neural network with one hidden layer, trained by Levenberg–Marquardt."""

    model_config = ConfigDict(title="BP neural network")
    paper_defaults: ClassVar[Mapping[str, Any]] = {"weight_decay": 0.0, "weighting": "cell"}

    name: Literal["bp"] = "bp"


class BpNetwork(NetworkModel[BpSettings]):
    """The `bp` model."""

    has_logistic_output = False
    failure_remedy = "Lower the weight decay or the damping, or allow more iterations."

    def train_networks(self, monitors: Sequence["TrainingMonitor"], progress: Progress) -> list[list[Table]]:
        """Train a network for each of `monitors` by Levenberg–Marquardt. There are no additional tables."""
        from headscarp.models.neural.bp_training import train_perceptron

        # Batching the folds would gain nothing: large matrix products dominate, and each fold stops at its own step.
        for fold, monitor in enumerate(monitors):
            train_perceptron(monitor, self.settings, self.seed, progress.begin_step(fold, len(monitors)))
        return [[] for _ in monitors]
