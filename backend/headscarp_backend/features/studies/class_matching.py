"""Match the classes of a scenario's layer to those that the model learned, by code where a name is missing."""

from headscarp.readers.class_options import is_class_code
from headscarp_backend.features.layers.selection import LayerInput
from headscarp_backend.storage.orm import LayerVersionRecord


def match_class_labels(version: LayerVersionRecord, original: LayerInput) -> list[tuple[float, str]] | None:
    """Return the labels of `version` as the model that reads `original` knows them, or None if they are unchanged.

    Classes match by name. One that does not takes the name of the class with its code, if either has no name. Two
    different names never match, because two files can number their classes differently.
    """
    known_labels = original.labels
    labels_by_code = {code: known_labels[value] for value, code in _get_class_codes(original.version).items()}
    codes = _get_class_codes(version)
    labels = []
    for value, label in version.contents.labels:
        known_label = labels_by_code.get(codes[value]) if value in codes else None
        if known_label and label not in known_labels.values() and (is_class_code(label) or is_class_code(known_label)):
            label = known_label
        labels.append((value, label))
    return None if labels == version.contents.labels else labels


def _get_class_codes(version: LayerVersionRecord) -> dict[float, float]:
    """Return the code in the file of each stored value. Polygons with text values have only ranks, and no codes."""
    file_labels = {name: label for label, name in (version.options.class_names or {}).items()}
    codes = {}
    for value, name in version.contents.labels:
        if is_class_code(label := file_labels.get(name, name)):
            codes[value] = float(label)
        elif version.contents.grid:
            codes[value] = value
    return codes
