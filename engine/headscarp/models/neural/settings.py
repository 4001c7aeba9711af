"""The base classes and field types of the networks' settings, which the training modules read."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, Field, model_validator

from headscarp.models.base import LearnerSettings

SampleCount = Annotated[
    int, Field(ge=20, le=200_000, title="Most samples", description="Half are landslide cells, where there are enough.")
]
RbmLayerSizes = Annotated[
    tuple[Annotated[int, Field(ge=1, le=256)], ...],
    Field(min_length=1, max_length=12, title="Units of each RBM", description="From the inputs upwards."),
]
HeadUnits = Annotated[
    int, Field(ge=0, le=256, title="Hidden units of the head", description="With 0, the softmax reads the last RBM.")
]
LearningRate = Annotated[float, Field(gt=0, le=10, title="Learning rate", description="Of pre-training.")]
Dropout = Annotated[
    float, Field(ge=0, le=0.9, title="Dropout", description="The share of hidden units left out in pre-training.")
]


class RecipeMixin(BaseModel):
    """Adds the `recipe` setting to a model whose defaults differ from the values in its paper."""

    paper_defaults: ClassVar[Mapping[str, Any]]
    """The paper's values, which replace the defaults when `recipe` is "paper"."""

    recipe: Literal["default", "paper"] = Field(
        "default", title="Recipe", description="With paper, the settings that you do not give take the paper's values."
    )

    @model_validator(mode="before")
    @classmethod
    def _apply_recipe(cls, fields: Any) -> Any:
        if isinstance(fields, Mapping) and fields.get("recipe") == "paper":
            return {**cls.paper_defaults, **fields}
        return fields


class NetworkSettings(LearnerSettings):
    """The sampling and early-stopping settings that all networks have."""

    samples: SampleCount = 20_000
    weighting: Literal["landslide", "cell"] = Field(
        "landslide", title="Weighting", description="What weighs the same: every landslide, or every landslide cell."
    )
    stopping_share: float = Field(
        0.2,
        ge=0,
        le=0.5,
        title="Share for early stopping",
        description="These samples are set aside, and the iteration that fits them best is kept. With 0, the last is.",
    )


class PerceptronSettings(NetworkSettings):
    """The settings of a network with one hidden layer that is trained by Levenberg–Marquardt."""

    samples: SampleCount = 3000
    hidden_units: int = Field(15, ge=1, le=100, title="Hidden units")
    iterations: int = Field(1000, ge=1, le=10_000, title="Most iterations")
    damping: float = Field(0.01, ge=1e-9, le=1e6, title="Initial damping", description="The paper's learning rate.")
    error_goal: float = Field(
        0.01, ge=0, le=0.2, title="Error goal", description="Training ends once the mean squared error is this low."
    )
    patience: int = Field(
        6, ge=1, le=1000, title="Patience", description="Training ends after so many iterations without a new best."
    )
    weight_decay: float = Field(
        0.1, ge=0, le=100, title="Weight decay", description="Times the squared weights, added to the squared errors."
    )


class BeliefSettings(NetworkSettings):
    """The settings of a deep belief network. Each subclass supplies the defaults that are missing here."""

    layers: RbmLayerSizes
    head_units: HeadUnits
    pretraining_iterations: int = Field(
        400, ge=0, le=20_000, title="Pre-training iterations", description="For each RBM. An iteration is one batch."
    )
    pretraining_batch: int = Field(32, ge=2, le=512, multiple_of=2, title="Cells per pre-training batch")
    learning_rate: LearningRate
    momentum: float = Field(0.5, ge=0, le=0.99, title="Initial momentum")
    final_momentum: float = Field(0.9, ge=0, le=0.99, title="Final momentum")
    momentum_switch: float = Field(
        0.25, ge=0, le=1, title="Momentum switch", description="The share of the iterations with the initial momentum."
    )
    dropout: Dropout
    iterations: int = Field(400, ge=1, le=20_000, title="Fine-tuning iterations", description="One batch each.")
    batch: int = Field(64, ge=2, le=512, multiple_of=2, title="Cells per fine-tuning batch")
    fine_tuning_rate: float = Field(
        0.01, gt=0, le=1, title="Fine-tuning rate", description="Adam's first step. It falls evenly towards zero."
    )
