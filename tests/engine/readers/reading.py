"""Functions that read test files through `read_layers`."""

import shapely

from harness.areas import collect_with_sidecars
from headscarp.readers.layers import read_layers
from headscarp.readers.options import LayerOptions


def read_all_layers(paths, role="factor", **options):
    """Read every layer in `paths`, which is a list of files, or one file whose sidecars are added."""
    paths = paths if isinstance(paths, list) else collect_with_sidecars(paths)
    return list(read_layers({path.name: path for path in paths}, role, LayerOptions(**options)))


def read_layer(paths, role="factor", **options):
    """Read the only layer in `paths`, and assert that it raises no question."""
    (layer,) = read_all_layers(paths, role, **options)
    assert layer.audit.question is None
    return layer


def read_question(paths, role="factor", **options):
    """Return the question that the only layer in `paths` raises, and assert that it has no data."""
    (layer,) = read_all_layers(paths, role, **options)
    assert layer.data is None
    return layer.audit.question


def get_coordinates(layer):
    """Return the vertices of a vector `layer` as a list of [x, y]."""
    return shapely.get_coordinates(layer.data.geometries).tolist()
