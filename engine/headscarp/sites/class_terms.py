"""Translate terms that give each susceptibility class an action into the rules of a zoning."""

from collections.abc import Sequence

from headscarp.sites.rules import ClassTerms
from headscarp.zoning.rules import LevelCode, ZoningRules

DEFAULT_CLASS_ACTION = "A susceptibility class requires no action by itself. Follow the action of the zoning's level."


def build_default_classes(names: Sequence[str]) -> list[ClassTerms]:
    """Return terms for the classes with `names`, from the lowest up, of which the top two fifths are high."""
    first_high_rank = round(0.6 * len(names))
    return [
        ClassTerms(name=name, action=DEFAULT_CLASS_ACTION, is_high=rank >= first_high_rank)
        for rank, name in enumerate(names)
    ]


def has_default_actions(classes: Sequence[ClassTerms]) -> bool:
    """Return whether `classes` leave every restriction to the zoning."""
    return list(classes) == build_default_classes([terms.name for terms in classes])


def count_unrestricted_classes(classes: Sequence[ClassTerms]) -> int:
    """Count the classes at the start of `classes` that are not high, and have the action of the lowest."""
    return next(rank for rank, terms in enumerate(classes) if terms.is_high or terms.action != classes[0].action)


def apply_class_actions(rules: ZoningRules, classes: Sequence[ClassTerms], special_action: str | None) -> ZoningRules:
    """Return `rules` with the actions of `classes` and `special_action` as those of the matching levels.

    A restricted level keeps its own action if it would otherwise get that of the unrestricted level.
    """
    actions = {LevelCode.not_assessed: special_action}
    if classes:
        middle_classes = [terms for terms in classes[count_unrestricted_classes(classes) :] if not terms.is_high]
        actions[LevelCode.low] = classes[0].action
        actions[LevelCode.moderate] = middle_classes[-1].action if middle_classes else None
        actions[LevelCode.high] = classes[-1].action
    given_actions = {code: action for code, action in actions.items() if action and action != DEFAULT_CLASS_ACTION}
    low_action = given_actions.get(LevelCode.low, rules.get_level(LevelCode.low).action)
    levels = []
    for level, default_level in zip(rules.levels, ZoningRules().levels, strict=True):
        candidates = given_actions.get(level.code, level.action), level.action
        action = next(
            (text for text in candidates if not level.is_restricted or text.casefold() != low_action.casefold()),
            default_level.action,
        )
        levels.append(level.model_copy(update={"action": action}))
    return rules.model_copy(update={"levels": tuple(levels)})
