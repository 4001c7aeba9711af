"""Warnings that are derived from a run's result each time it is read, because reclassification can change them."""

from headscarp.design import ValidationMethod
from headscarp.results import RunResult

_MAX_OUTSIDE_APPLICABILITY = 0.1
_MAX_CLASS_AREA_FRACTION = 0.9


def get_result_warnings(result: RunResult, validation: ValidationMethod) -> list[str]:
    """Return the stored notes of `result`, then warnings on the `validation` method, classes and applicability."""
    notes = list(result.notes)
    if validation == "cell":
        notes.append(
            "Every score and held-out share here is from the papers' random split. The model saw cells next to those "
            "that it was tested on, so it will do worse on new ground."
        )
    class_count = len(result.class_areas)
    requested_count = result.classing.requested_count
    if class_count < requested_count:
        notes.append(
            f"There are {class_count} classes, not {requested_count}, because so many cells have the same index."
        )
    if result.classing.method == "natural":
        largest_fraction = max(class_area.area_share for class_area in result.class_areas)
        if largest_fraction > _MAX_CLASS_AREA_FRACTION:
            notes.append(f"{largest_fraction:.0%} of the area is in one class, so the map tells little of it apart.")
    outside_fraction = result.outside_applicability or 0
    if outside_fraction > _MAX_OUTSIDE_APPLICABILITY:
        notes.append(
            f"{outside_fraction:.0%} of the map is unlike any ground that the model trained on, so its index there is "
            "a guess. The applicability map shows where."
        )
    return notes
