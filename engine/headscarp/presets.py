"""Study settings that reproduce the designs of the Ruijin, Zhidan and Changbai papers."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from headscarp.design import ValidationMethod

PresetName = Literal["ruijin", "zhidan", "changbai"]


class Preset(BaseModel):
    """The default study settings, validation method and result tables of one paper."""

    name: PresetName
    title: str
    settings: dict[str, Any] = Field(description="What the study's settings default to.")
    paper_validation: ValidationMethod = Field(description="What the validation `paper` stands for.")
    tables: list[str] = Field(description="The study's tables that match the paper's.")


PRESETS = {
    preset.name: preset
    for preset in (
        Preset(
            name="ruijin",
            title="Ruijin: three models at five interval counts",
            settings={
                "models": [{"name": "bp", "recipe": "paper"}, "rf", {"name": "dbn", "weighting": "cell"}],
                "intervals": [4, 8, 12, 16, 20],
            },
            paper_validation="cell",
            tables=["auc", "friedman", "pairwise", "distribution", "histogram", "interval_choice"],
        ),
        Preset(
            name="zhidan",
            title="Zhidan: LRC-DBN against three other models",
            settings={"models": [{"name": "lrc_dbn", "weighting": "cell"}, {"name": "rf", "trees": 800}, "lr", "svm"]},
            paper_validation="cell",
            tables=[
                "class_areas",
                "confusion",
                "training_curves",
                "one_factor",
                "two_factor",
                "contributions",
                "group_contributions",
            ],
        ),
        Preset(
            name="changbai",
            title="Changbai: information content and its weightings",
            settings={"models": ["icm", "rs_icm", "ewm_icm"], "counting": "count", "classes": {"count": 4}},
            paper_validation="landslide",
            tables=[
                "frequency_ratios",
                "landslide_density",
                "density_grades",
                "weights",
                "scores",
                "rate_curves",
                "class_areas",
                "kappa",
            ],
        ),
    )
}
