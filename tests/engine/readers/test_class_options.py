import numpy as np
import pytest

from headscarp.errors import InputError
from headscarp.readers.layers import read_layers
from headscarp.readers.options import LayerOptions
from tests.support.files import make_cell_box, write_vector


def read_existing_map(tmp_path, ratings, **options):
    boxes = [make_cell_box(0, column) for column in range(len(ratings))]
    path = write_vector(tmp_path / "map.gpkg", boxes, rating=ratings)
    (layer,) = read_layers({path.name: path}, "existing_map", LayerOptions(field="rating", **options))
    return layer


@pytest.mark.parametrize(
    "ratings",
    [
        ["Very low", "LOW", "Moderate susceptibility", "High", "very_high"],
        ["Baja", "Media", "Alta", "Muy alta"],
        ["faible", "moyen", "élevé", "très élevé"],
        ["低易发区", "中易发区", "高易发区"],
        ["3 - Low", "2 - Medium", "1 - High"],
        ["2", "9", "10"],
    ],
)
def test_classes_are_ranked_by_meaning(tmp_path, ratings):
    layer = read_existing_map(tmp_path, ratings)
    assert list(layer.labels.values()) == ratings
    assert layer.data.values.tolist() == list(range(len(ratings)))


def test_unknown_order_is_asked_for_and_unlisted_classes_are_dropped(tmp_path):
    question = read_existing_map(tmp_path, ["high", "lake", "low"]).audit.question
    assert (question.code, question.choices[0].answer) == ("unknown_class_order", {"class_order": ["low", "high"]})
    layer = read_existing_map(tmp_path, ["high", "lake", "low"], class_order=["low", "high"])
    np.testing.assert_array_equal(layer.data.values, [1, 0])


def test_two_classes_cannot_share_a_name(tmp_path):
    with pytest.raises(InputError, match="same name"):
        read_existing_map(tmp_path, ["1", "2"], class_names={"1": "low", "2": "low"})
