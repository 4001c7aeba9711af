"""Detection of layers whose location is inconsistent with the rest of a project."""

from itertools import permutations

from pyproj import CRS

from headscarp.grids.crs import parse_crs
from headscarp.readers.georeferencing_checks import LayerExtent, check_georeferencing
from headscarp.readers.options import LayerOptions

BOUNDS = (500_000, 4_990_000, 510_000, 5_000_000)


def make_extent(name, role="factor", crs="EPSG:32633", bounds=BOUNDS, **options):
    return LayerExtent(
        name, role, LayerOptions(**options), bounds, crs and parse_crs(crs), role not in ("dem", "factor")
    )


def collect_questions(*extents):
    questions = zip(extents, check_georeferencing(extents), strict=True)
    return {extent.name: (question.code, question.likely) for extent, question in questions if question}


def test_overlapping_layers_in_different_crs_raise_no_question():
    world = make_extent("rain", crs="EPSG:4326", bounds=(-180, -90, 180, 90))
    inventory = make_extent("slides", "inventory", "EPSG:4326", (15.01, 45.1, 15.05, 45.12))
    faults = make_extent("faults", "features", bounds=(531_000, 4_990_000, 532_000, 5_000_000))
    assert collect_questions(make_extent("dem", "dem"), world, inventory, faults) == {}


def test_missing_or_wrong_crs_suggests_project_crs():
    actual = collect_questions(
        make_extent("dem", "dem"), make_extent("slides", "inventory", None), make_extent("rain", crs="EPSG:32634")
    )
    assert actual == {"slides": ("no_crs", {"crs": "EPSG:32633"}), "rain": ("misplaced", {"crs": "EPSG:32633"})}


def test_swapped_longitude_and_latitude_are_detected():
    inventory = make_extent("slides", "inventory", "EPSG:4326", (45.1, 15.01, 45.12, 15.05))
    assert collect_questions(inventory, make_extent("dem", "dem")) == {
        "slides": ("swapped_coordinates", {"swap_xy": True})
    }


def test_authority_crs_takes_precedence_over_custom_crs_in_any_order():
    custom_crs = CRS("+proj=tmerc +lon_0=40 +y_0=4000000 +ellps=GRS80").to_wkt()
    for layers in permutations(
        [make_extent("dem", "dem", custom_crs), make_extent("slope", crs=custom_crs), make_extent("rocks")]
    ):
        assert collect_questions(*layers) == dict.fromkeys(["dem", "slope"], ("misplaced", {"crs": "EPSG:32633"}))


def test_distant_layer_raises_question_without_likely_answer():
    far = make_extent("rain", bounds=(300_000, 4_000_000, 310_000, 4_010_000))
    assert collect_questions(make_extent("dem", "dem"), far) == {"rain": ("misplaced", None)}


def test_adjacent_dem_tiles_form_one_area():
    tiles = [make_extent(f"tile {n}", "dem", "EPSG:4326", (n, 45, n + 1, 46)) for n in (10, 13, 11, 12)]
    assert collect_questions(*tiles, make_extent("slides", "inventory", "EPSG:4326", (13.5, 45.5, 13.6, 45.6))) == {}


def test_layer_outside_area_of_use_raises_question_unless_crs_is_explicit():
    alps = ("EPSG:4267", (15.0, 45.0, 15.1, 45.1))
    assert collect_questions(make_extent("dem", "dem", *alps)) == {"dem": ("misplaced", None)}
    with_explicit_crs = LayerExtent(
        "dem", "dem", LayerOptions(crs=alps[0], datum_shift="none"), alps[1], parse_crs(alps[0]), is_vector=False
    )
    assert collect_questions(with_explicit_crs) == {}
