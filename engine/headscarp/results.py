"""The result models of studies and runs, and the file names of a run's maps.

The models are stored as JSON and served by the API, so their field names are a stored format. A field that has a
default value can be missing from a result that an earlier release stored.
"""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from headscarp.design import Classing
from headscarp.grids.rasters import FactorKind
from headscarp.tables import Table

MAX_CHANCE_AUC = 0.52


class Correlations(BaseModel):
    """Correlations between the non-constant continuous factors, computed on a sample of the mapped cells."""

    factors: list[str]
    pearson: list[list[float]]
    vif: list[float | None] = Field(description="Null where the other factors determine this one exactly.")


class RoughSetResult(BaseModel):
    """The rough-set dependency of the training labels on the binned factors (Pawlak 1982)."""

    dependency: float = Field(description="The share of the samples whose codes settle their label.")
    significance: list[float] = Field(description="For each factor, the dependency lost without it.")
    reduct: list[str] = Field(description="Factors that keep the whole dependency, none of them spare.")


class ScreeningResult(BaseModel):
    """Measures of the redundancy between a study's factors."""

    factors: list[str]
    correlations: Correlations
    cramers_v: list[list[float]]
    rough_set: RoughSetResult


class Usage(BaseModel):
    """Counts of the inventory records that a study used and dropped."""

    used: int = 0
    dropped: int = 0
    reasons: dict[str, int] = Field({}, description="How many were dropped, by reason.")

    @classmethod
    def from_status_counts(cls, status_counts: dict[str, int]) -> "Usage":
        """Summarize `status_counts`, the record counts by status name. Every status but "used" is a drop reason."""
        reasons = {status: count for status, count in status_counts.items() if status != "used"}
        return cls(used=status_counts.get("used", 0), dropped=sum(reasons.values()), reasons=reasons)


class Score(BaseModel):
    """An area under the ROC curve (AUC), with its bootstrap confidence interval."""

    auc: float
    auc_interval: tuple[float, float] | None = Field(
        None, description="95%, from resampling squares of ground. Null where fewer than five hold landslides."
    )


class StudySummary(BaseModel):
    """The inputs that a study used, its slope baseline and its warnings."""

    factors: list[str] = []
    mapped_cells: int = 0
    unsurveyed_cells: int = Field(0, description="Of those, the ones outside the surveyed area, which no score reads.")
    inferred_unsurveyed_cells: int = Field(
        0, description="Of the unsurveyed cells, those inferred from an absence of records. See the map `unsurveyed`."
    )
    unit_count: int | None = Field(None, description="The number of slope units. Null if the units are cells.")
    landslides: Usage = Usage()
    non_landslides: Usage = Field(Usage(), description="Those that the user supplied.")
    split_date: date | None = Field(None, description="With date validation, the first day that tests.")
    slope_from: str | None = Field(None, description="The DEM, or the factor that was taken to be the slope.")
    slope_alone: Score | None = Field(None, description="The score of slope as the index, on the same folds.")
    slope_alone_on_slopes: Score | None = Field(None, description="The same, on ground of 5° or steeper.")
    notes: list[str] = []


class FoldScore(Score):
    """The AUC of one fold."""

    held_out: int = Field(description="Landslides held out; with cell validation, landslide cells.")


class Confusion(BaseModel):
    """The confusion matrix of the held-out samples, as summed weights, at a threshold chosen on the training set."""

    true_positives: float
    false_positives: float
    true_negatives: float
    false_negatives: float
    ppr: float | None = Field(description="TP / (TP + FP).")
    npr: float | None = Field(description="TN / (TN + FN).")
    accuracy: float
    kappa: float | None


class CellSplit(Score):
    """The AUC under a random split of cells, for comparison with published figures."""

    label: str = "By the papers' random split of cells, which puts neighbours on both sides and so inflates the score."


class LaterScore(Score):
    """The AUC, on the later landslides of a dated inventory, of a model that trained on the earlier ones."""

    split_date: date = Field(description="The first day that tests.")
    training_count: int = Field(description="The landslides from before that day.")
    held_out_count: int = Field(description="The landslides from that day on, except those wholly on earlier ones.")


class Metrics(Score):
    """The validation metrics of a run. Each score is the mean over the folds, weighted by held-out landslides."""

    folds: list[FoldScore]
    on_slopes: Score | None = Field(None, description="On ground of 5° or steeper alone.")
    success_rate: float | None = Field(None, description="The area under the success-rate curve.")
    prediction_rate: float | None = Field(None, description="The area under the prediction-rate curve.")
    missed_by_top_fifth: float | None = Field(
        None, description="The share of held-out landslides outside the most susceptible 20% of the area."
    )
    confusion: Confusion | None = None
    brier: float | None = Field(None, description="For an index from 0 to 1, with each label weighing half.")
    cell_split: CellSplit | None = Field(None, description="Null until the study's analysis has reached the run.")
    without_finest_scales: Score | None = Field(None, description="For auto with a DEM, from the analysis too.")
    later_landslides: LaterScore | None = Field(None, description="For a dated inventory, from the analysis too.")

    @property
    def has_skill(self) -> bool:
        """Whether the whole confidence interval of the AUC lies above that of a map with no skill."""
        return self.auc_interval is not None and self.auc_interval[0] > MAX_CHANCE_AUC


class RocCurve(BaseModel):
    """The mean ROC curve of the folds."""

    false_positive_rate: list[float]
    true_positive_rate: list[float]


class RateCurves(BaseModel):
    """The fraction of landslides captured, as a function of the most susceptible fraction of the surveyed area."""

    area_share: list[float]
    success_rate: list[float] = Field(description="Of the landslides that the map trained on.")
    prediction_rate: list[float] = Field(description="Of held-out landslides, each by a model that had not seen it.")


class Distribution(BaseModel):
    """The area-weighted distribution of the susceptibility index over the mapped area."""

    mean: float
    standard_deviation: float
    minimum: float
    maximum: float
    histogram_edges: list[float]
    histogram_shares: list[float]


class ClassArea(BaseModel):
    """The index range, area and landslide fractions of one susceptibility class."""

    name: str
    lower: float
    upper: float = Field(description="A class includes its upper edge.")
    area_km2: float
    area_share: float
    landslide_share: float = Field(
        description="The share of the inventory's landslide area, including what the model trained on."
    )
    held_out_share: float | None = Field(None, description="The share of held-out landslides.")


class RatioRow(BaseModel):
    """The area, landslides and frequency ratio of one interval or class of a factor."""

    label: str
    lower: float
    upper: float
    area_km2: float
    area_share: float
    landslide_area_km2: float
    landslide_count: float | None = None
    landslide_share: float = Field(description="By area or by number, as the study counts.")
    ratio: float
    information: float | None = Field(None, description="The logarithm of the ratio.")
    no_landslides: bool | None = Field(None, description="If so, its information is that of half a landslide cell.")


class RatioTable(BaseModel):
    """The frequency ratios of one factor."""

    factor: str
    kind: FactorKind
    rows: list[RatioRow]


class RunResult(BaseModel):
    """The scores, classes, frequency ratios and warnings of one run."""

    metrics: Metrics
    roc: RocCurve
    rates: RateCurves | None = None
    distribution: Distribution | None = None
    classing: Classing = Classing()
    class_areas: list[ClassArea]
    frequency_ratios: list[RatioTable]
    outside_applicability: float | None = None
    device: str = "cpu"
    notes: list[str] = []


class RunDetails(BaseModel):
    """The large parts of a run's result, which are stored separately so that listing runs does not load them."""

    tables: list[Table] = []
    resampled_aucs: list[float | None] = []
    square_means: list[float] = []
    """The mean index in each spatial block of the mapped area."""


COG_MEDIA_TYPE = "image/tiff; application=geotiff; profile=cloud-optimized"

MapName = Literal["susceptibility", "uncertainty", "class_change", "applicability", "unsurveyed", "slope_units"]

SUSCEPTIBILITY_FILE = "susceptibility.tif"
UNCERTAINTY_FILE = "uncertainty.tif"
CLASS_CHANGE_FILE = "class_change.tif"
APPLICABILITY_FILE = "applicability.tif"
UNSURVEYED_FILE = "unsurveyed.tif"
SLOPE_UNITS_FILE = "slope_units.tif"
MODEL_FILE = "model.npz"
RESPONSES_FILE = "responses.npz"
