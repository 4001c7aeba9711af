"""The few labels whose meaning is certain. They save a question, and any other label is asked about."""

import math
import re
from collections.abc import Sequence

from headscarp.readers.label_choices import normalize_label
from headscarp.readers.options import LayerRole

_TRUE_TERMS = "1 true t yes y wahr vrai verdadero vero ja si sí sì sim 是 oui presence present positive"
_FALSE_TERMS = "0 -1 false f no n falsch faux falso nein não 否 non absence absent negative"
_LABELS_BY_TERM = dict.fromkeys(_TRUE_TERMS.split(), 1.0) | dict.fromkeys(_FALSE_TERMS.split(), 0.0)
_LANDSLIDE_NOUN = r"((land)?slides?|ls|deslizamientos?|滑坡)"
_LANDSLIDE_PATTERN = re.compile(rf"({_LANDSLIDE_NOUN}|unstable)(points?|点)?")
_NON_LANDSLIDE_PATTERN = re.compile(
    rf"((non?|not|n|[非无]){_LANDSLIDE_NOUN}|{_LANDSLIDE_NOUN}free|stable|control|background)(points?|点)?"
)
_UNKNOWN_PATTERN = re.compile(r"unk(nown)?|uncertain|unsure|undetermined|nodata|missing|255|-?9{2,}")
# The terms of Cruden and Varnes (1996) for a landslide's type, material and activity, and the usual triggers.
_CLASSIFICATION_PATTERN = re.compile(
    r"((land)?slides?|slip|slump|flow|fall|topple|spread|avalanche|creep|rock|debris|earth|mud|soil"
    r"|rotational|translational|shallow|deep(seated)?|complex|composite|single|multiple"
    r"|(in|re)?activ(e|ated)|suspended|dormant|relict|rain(fall)?|storm|earthquake|seismic|snowmelt|/)+"
)
_LABEL_FIELD_PATTERN = re.compile(
    r"(is|has)?(landslides?|slide|lsl|lslpts|ls)(yn|flag)?|label|presence|occurrence|target"
)


def interpret_labels(values: Sequence[str]) -> list[float] | None:
    """Return 1, 0, or NaN for an explicit unknown, for each of `values`. Return None unless all are understood."""
    labels = []
    for key in map(normalize_label, values):
        if _UNKNOWN_PATTERN.fullmatch(key):
            labels.append(math.nan)
        elif key in _LABELS_BY_TERM:
            labels.append(_LABELS_BY_TERM[key])
        elif _NON_LANDSLIDE_PATTERN.fullmatch(key):
            labels.append(0.0)
        elif is_landslide_term(key):
            labels.append(1.0)
        else:
            return None
    return labels


def is_landslide_term(value: str) -> bool:
    """Return True if `value` is a word for a landslide, or for a kind of landslide."""
    key = normalize_label(value)
    return bool(_LANDSLIDE_PATTERN.fullmatch(key) or _CLASSIFICATION_PATTERN.fullmatch(key[:100]))


def is_landslide_noun(value: str) -> bool:
    """Return True if `value` is a word for a landslide, and not for a property that a landslide can have."""
    return is_landslide_term(value) and not re.search("stable|activ|dormant|suspended|relict", value.lower())


def is_non_landslide_term(value: str) -> bool:
    """Return True if `value` is a word for stable terrain."""
    return bool(_NON_LANDSLIDE_PATTERN.fullmatch(normalize_label(value)))


def is_label_field_name(key: str) -> bool:
    """Return True if an attribute with the normalised name `key` says yes or 1 for a landslide."""
    return bool(_LABEL_FIELD_PATTERN.fullmatch(key))


def find_likely_title(titles: Sequence[str], role: LayerRole) -> int | None:
    """Return the index of the only one of `titles`, of files or sheets, that names `role`, or None."""
    is_match = {"inventory": is_landslide_term, "non_landslides": is_non_landslide_term}.get(role)
    indices = [index for index, title in enumerate(titles) if is_match and is_match(title)]
    return indices[0] if len(indices) == 1 else None
