"""Class actions as the wording of a zoning's levels."""

import pytest

from headscarp.sites.class_terms import apply_class_actions, build_default_classes
from headscarp.sites.rules import ClassTerms
from headscarp.zoning.rules import ZoningRules

DEFAULT_ACTIONS = [level.action for level in ZoningRules().levels]


@pytest.mark.parametrize(("class_count", "high_count"), [(2, 1), (3, 1), (4, 2), (5, 2), (7, 3)])
def test_top_two_fifths_of_the_classes_are_high_and_change_no_rule(class_count, high_count):
    classes = build_default_classes([f"Class {rank}" for rank in range(class_count)])
    assert [terms.is_high for terms in classes] == [False] * (class_count - high_count) + [True] * high_count
    assert apply_class_actions(ZoningRules(), classes, None) == ZoningRules()


@pytest.mark.parametrize(
    ("class_actions", "special_action", "expected"),
    [
        ("aabcd", "s", ["a", "s", "b", "d"]),
        ("aaacd", None, ["a", *DEFAULT_ACTIONS[1:3], "d"]),
        ("aaaaa", "A", ["a", *DEFAULT_ACTIONS[1:]]),
    ],
)
def test_restricted_levels_take_class_actions_but_never_the_unrestricted_one(class_actions, special_action, expected):
    classes = [ClassTerms(name=str(rank), action=text, is_high=rank > 2) for rank, text in enumerate(class_actions)]
    assert [level.action for level in apply_class_actions(ZoningRules(), classes, special_action).levels] == expected
