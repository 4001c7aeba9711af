"""The table of all models, keyed by settings class. The API's schema and the form in the browser follow from it."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, TypeAdapter

from headscarp.models import logistic
from headscarp.models.additive import (
    ahp,
    entropy,
    frequency_ratio,
    information_content,
    rough_sets,
    weights_of_evidence,
)
from headscarp.models.auto.model import AutoEnsemble, AutoSettings
from headscarp.models.base import Model, ModelSettings
from headscarp.models.forest.model import ForestSettings, RandomForest
from headscarp.models.neural import bp, dbn
from headscarp.models.svm.model import Svm, SvmSettings

MODELS: dict[type[ModelSettings], type[Model[Any]]] = {
    AutoSettings: AutoEnsemble,
    ForestSettings: RandomForest,
    logistic.LogisticSettings: logistic.LogisticModel,
    SvmSettings: Svm,
    bp.BpSettings: bp.BpNetwork,
    dbn.DbnSettings: dbn.Dbn,
    dbn.LrcDbnSettings: dbn.LrcDbn,
    frequency_ratio.RatioSumSettings: frequency_ratio.FrequencyRatioModel,
    information_content.InformationSettings: information_content.InformationContent,
    ahp.AhpSettings: ahp.AhpInformationContent,
    entropy.EntropySettings: entropy.EntropyInformationContent,
    rough_sets.RoughSetSettings: rough_sets.RoughSetInformationContent,
    weights_of_evidence.EvidenceSettings: weights_of_evidence.WeightsOfEvidence,
}

# The union of all settings classes is computed at run time, so type checkers are given the base class.
if TYPE_CHECKING:
    AnyModelSettings = ModelSettings
else:
    AnyModelSettings = Annotated[reduce(or_, MODELS), Field(discriminator="name")]

DEFAULT_MODEL = AutoSettings()

_SETTINGS_ADAPTER: TypeAdapter[ModelSettings] = TypeAdapter(AnyModelSettings)


def read_settings(fields: dict[str, Any]) -> ModelSettings:
    """Return the settings of the model that `fields["name"]` selects, with defaults for the omitted `fields`.

    Raises `pydantic.ValidationError` if the name or a setting is invalid.
    """
    return _SETTINGS_ADAPTER.validate_python(fields)


def create_model(settings: ModelSettings, seed: int) -> Model[Any]:
    """Return an unfitted model with `settings`, which draws all of its random numbers from `seed`."""
    return MODELS[type(settings)](settings, seed)
