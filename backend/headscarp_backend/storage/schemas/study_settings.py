"""The settings of a study and of a screening, as they are requested and stored."""

import math
import uuid
from itertools import product
from typing import Annotated, Any, Self, get_args

from pydantic import BeforeValidator, Field, WithJsonSchema, field_validator, model_validator

from headscarp.derived.settings import TerrainSettings
from headscarp.design import Design, FrozenSettings, IntervalCount, Seed, ValidationMethod
from headscarp.models.additive.ahp import Comparisons
from headscarp.models.base import LearnerSettings
from headscarp.models.registry import DEFAULT_MODEL, AnyModelSettings
from headscarp.presets import PRESETS, PresetName
from headscarp.readers.options import ShortText

MAX_RUNS = 400
_PAPER_VALIDATION = "paper"

ModelEntry = Annotated[
    AnyModelSettings,
    BeforeValidator(
        lambda entry: {"name": entry} if isinstance(entry, str) else entry,
        json_schema_input_type=AnyModelSettings | str | dict[str, Any],
    ),
]


class InventoryFilter(FrozenSettings):
    """The landslides that a study uses, by an attribute such as their type. Non-landslides are all kept."""

    field: Annotated[str, Field(min_length=1, max_length=200)] = Field(description="One of the layers' `categories`.")
    values: tuple[Annotated[str, Field(max_length=200, coerce_numbers_to_str=True)], ...] = Field(
        min_length=1, max_length=1000, description="The values to keep, ignoring case. The empty string is no value."
    )


class InputSettings(FrozenSettings):
    """The layers and terrain factors that a study or a screening reads."""

    factors: list[uuid.UUID] | None = Field(None, description="The layers to use as factors. By default, all.")
    inventories: list[uuid.UUID] | None = Field(None, description="The inventory layers to use. By default, all.")
    grid_layer: uuid.UUID | None = Field(None, description="The raster whose grid to use, if not the project's.")
    terrain: TerrainSettings = Field(TerrainSettings(), description="What to derive from the DEM, if there is one.")

    @model_validator(mode="before")
    @classmethod
    def _normalize_input(cls, values: Any) -> Any:
        """Treat a known field that is null or an empty list as omitted, and expand any shorthand in `values`."""
        if not isinstance(values, dict):
            return values
        given_values = {
            name: value for name, value in values.items() if value not in (None, []) or name not in cls.model_fields
        }
        return cls._expand_shorthand(given_values)

    @classmethod
    def _expand_shorthand(cls, values: dict[str, Any]) -> dict[str, Any]:
        return values


class ScreeningSettings(InputSettings):
    """The settings of a factor screening."""

    intervals: IntervalCount = 8
    seed: Seed = 0


class StudySettings(InputSettings, Design):
    """The settings of a study, which has a run for each of `models` at each of the `intervals` that affect it."""

    name: ShortText | None = Field(None, exclude=True, description="The study's name. It can be changed later.")
    filter: InventoryFilter | None = None
    split_by: ShortText | None = Field(
        None, exclude=True, description="An attribute of the inventories. Each of its values gets a study of its own."
    )
    preset: PresetName | None = Field(None, description="A paper's design, which the other fields override.")
    models: list[ModelEntry] = Field(
        [DEFAULT_MODEL],
        description='Names, or objects with settings. With "sweep": {"setting": [values]}, an object stands for '
        "one model for each combination.",
    )
    intervals: list[IntervalCount] = Field([8], max_length=20)
    validation: Annotated[
        ValidationMethod,
        WithJsonSchema({"type": "string", "enum": [*get_args(ValidationMethod), _PAPER_VALIDATION]}, "validation"),
    ] = Field("spatial", description="With a preset, `paper` selects the method of its paper.")
    ahp: Comparisons | None = Field(None, description="The matrix for ahp_icm. The preset changbai then has that run.")

    @property
    def run_combinations(self) -> list[tuple[AnyModelSettings, int]]:
        """The model and interval count of each run. A model that reads raw values has one run, at the first count."""
        return [
            (model, intervals)
            for model in self.models
            for intervals in (self.intervals if _reads_intervals(model) else self.intervals[:1])
        ]

    @classmethod
    def _expand_shorthand(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Apply the preset that `values` names, resolve `validation="paper"`, and expand the sweeps in `models`."""
        if preset := PRESETS.get(str(values.get("preset"))):  # type: ignore[call-overload]
            ahp_models = ["ahp_icm"] if preset.name == "changbai" and "ahp" in values else []
            if isinstance(values.get("classes"), dict):
                values["classes"] = preset.settings.get("classes", {}) | values["classes"]
            values = preset.settings | {"models": preset.settings["models"] + ahp_models} | values
        if values.get("validation") == _PAPER_VALIDATION:
            if not preset:
                raise ValueError('validation="paper" needs a preset, which identifies the paper')
            values["validation"] = preset.paper_validation
        if isinstance(values.get("models"), list):
            values["models"] = [
                model for entry in values["models"] for model in _expand_model_entry(entry, values.get("ahp"))
            ]
            _check_run_count(len(values["models"]))
        return values

    @field_validator("models", "intervals")
    @classmethod
    def _remove_duplicates(cls, entries: list[Any]) -> list[Any]:
        return list(dict.fromkeys(entries))

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        _check_run_count(len(self.run_combinations))
        if self.ahp and not any(isinstance(model, Comparisons) for model in self.models):
            raise ValueError("ahp is given, but ahp_icm is not among the models")
        if self.split_by and self.filter and self.filter.field != self.split_by:
            raise ValueError(f"split_by must be the filter's field “{self.filter.field}”, got “{self.split_by}”")
        return self


def _reads_intervals(model: AnyModelSettings) -> bool:
    return model.name != "auto" and not (isinstance(model, LearnerSettings) and model.encoding == "none")


def _expand_model_entry(entry: Any, ahp: Any) -> list[Any]:
    """Return the settings of each model that `entry` stands for. `ahp` supplies the defaults of `ahp_icm`.

    An `entry` of the wrong type is passed on, so that field validation reports it.
    """
    entry = {"name": entry} if isinstance(entry, str) else entry
    if not isinstance(entry, dict):
        return [entry]
    fixed_settings = {name: value for name, value in entry.items() if name != "sweep"}
    if fixed_settings.get("name") == "ahp_icm" and isinstance(ahp, dict):
        fixed_settings = ahp | fixed_settings
    sweep = entry.get("sweep", {})
    if not isinstance(sweep, dict) or not all(isinstance(values, list) and values for values in sweep.values()):
        raise ValueError('sweep needs a list of values for each setting, such as {"trees": [100, 500]}')
    _check_run_count(math.prod(map(len, sweep.values())))
    return [fixed_settings | dict(zip(sweep, values, strict=True)) for values in product(*sweep.values())]


def _check_run_count(run_count: int) -> None:
    if run_count > MAX_RUNS:
        raise ValueError(f"models and intervals give {run_count:,} runs or more, and the maximum is {MAX_RUNS}")
