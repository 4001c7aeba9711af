"""Site assessment on a synthetic map: a plain of the lowest class, with a cliff of the highest class in the east."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from affine import Affine

from headscarp.errors import LimitError
from headscarp.features import Features
from headscarp.grids.crs import LONLAT_CRS, transform_geometries
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import ArrayRaster, ComputedRaster
from headscarp.sites.assessment import assess_site
from headscarp.sites.known_landslides import KnownLandslides
from headscarp.sites.landslide_file import LandslideFile, merge_landslides, write_landslide_file
from headscarp.sites.measurement import PublishedMap, measure_levels, measure_sites
from headscarp.sites.published_rasters import CautionInputs, build_caution_raster, build_published_class_raster
from headscarp.sites.rules import CautionFlag, PublicationRules, PublishedClass, PublishedLevel, PublishedZoning
from headscarp.sites.tables import build_site_table, build_totals_table
from headscarp.sites.zones import ZoningRasters
from headscarp.zoning.rules import Cause, ZoningRules

CRS, WEST, NORTH = "EPSG:3035", 4_321_000, 3_210_000
GRID = Grid(CRS, Affine(10, 0, WEST, 0, -10, NORTH), 100, 100)
RULES = PublicationRules(
    classes=[
        PublishedClass(name=name, action=f"Do {name}.", is_high=name == "C", colour="#000000", **statistics)
        for name in "ABC"
        for statistics in [{"area_km2": 1, "area_share": 0.1, "held_out_share": 0.6}]
    ],
    special_action="Ask.",
    reach_angle=45,
    nearby_metres=200,
    cell_metres=10,
    has_elevation=True,
    has_members=True,
    warnings=[],
    validation="spatial",
    auc=0.85,
    auc_interval=(0.8, 0.9),
)


def to_map_coordinates(shape):
    """Transform `shape` from columns and rows to the map's CRS."""
    return shapely.transform(shape, lambda points: (WEST, NORTH) + points * (10, -10))


def make_patched_raster(background, *patches):
    values = np.full((100, 100), background, float)
    for region, value in patches:
        values[region] = value
    return ArrayRaster(GRID, values)


def open_landslides(features, grid, cell_size_meters, directory):
    landslides = merge_landslides([features])
    write_landslide_file([(landslides.geometries, landslides.dates)], directory / "landslides")
    return KnownLandslides(LandslideFile(directory / "landslides"), grid, cell_size_meters)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A publication with no zoning, as release 0.3.0 made them."""
    class_codes = make_patched_raster(1, (np.s_[:, 40:50], 2), (np.s_[:, 90:], 3), (np.s_[:10, :10], np.nan))
    applicability = make_patched_raster(1, (np.s_[20:30, :10], 0), (np.s_[20:30, 90:], 0))
    caution_inputs = CautionInputs(
        class_codes,
        applicability,
        class_change=make_patched_raster(0, (np.s_[40:50, :10], 0.4)),
        dem=make_patched_raster(0, (np.s_[:, 90:], 105), (np.s_[:10, :10], 25), (np.s_[80, 85], np.nan)),
        surveyed=make_patched_raster(1, (np.s_[90:], np.nan)),
    )
    classes = build_published_class_raster(class_codes, applicability, RULES.classes)
    landslides = to_map_coordinates(
        np.array([shapely.box(20, 60, 22, 62), shapely.Point(25, 70), shapely.Point(25, 70), shapely.Point(5, 65)])
    )
    dates = np.array(["2020-05-06", "NaT", "2001-02-03", "NaT"], "datetime64[D]")
    features = Features(CRS, landslides, np.array([1.0, 1, 1, 0]), dates)
    cautions = build_caution_raster(caution_inputs).read().astype(int)
    cautions[:, 80:90] |= CautionFlag.below_high_ground
    cautions[80, 85] = CautionFlag.no_elevation
    cautions[:12, 10:12] |= CautionFlag.below_unassessed_ground
    return PublishedMap(
        RULES,
        ComputedRaster(GRID, lambda window: np.nan_to_num(classes.read(window))),
        ArrayRaster(GRID, cautions),
        open_landslides(features, GRID, 10, tmp_path_factory.mktemp("known")),
    )


@pytest.fixture(scope="module")
def zoned(published):
    """The same map, whose zones are numbered by column: low, generalised and reached moderate ground, and a cliff."""
    columns = np.s_[:, 70:80], np.s_[:, 80:90], np.s_[:, 90:]
    no_data = np.s_[:10, :10], 0
    rasters = ZoningRasters(
        levels=make_patched_raster(1, *zip(columns, (3, 3, 4), strict=True), no_data),
        causes=make_patched_raster(
            Cause.low_susceptibility,
            *zip(columns, (Cause.generalization, Cause.debris_flow, Cause.high_susceptibility), strict=True),
            no_data,
        ),
        zone_numbers=make_patched_raster(1, *zip(columns, (2, 2, 3), strict=True), (np.s_[50:, 90:], 4), no_data),
        # 4 is a debris flow's step to the west.
        runout_steps=make_patched_raster(0, (columns[1], 4)),
    )
    statistics = {"zones": 1, "area_km2": 1, "area_share": 0.25, "held_out_share": None}
    levels = [PublishedLevel(**dict(level), **statistics) for level in ZoningRules().levels]
    zoning = PublishedZoning.model_construct(levels=levels, rules=ZoningRules(), overrides=[])
    return replace(published, rules=RULES.model_copy(update={"zoning": zoning}), zoning=rasters)


def assess_shape(published, shape, index=None):
    site = transform_geometries(np.array([to_map_coordinates(shape)]), CRS, LONLAT_CRS)[0]
    return assess_site(published, index or make_patched_raster(0.5), site)


@pytest.mark.parametrize(
    ("shape", "name", "action", "flags", "confidence"),
    [
        (shapely.Point(30.5, 30.5), "A", "Do A.", [], "high"),
        (shapely.box(38, 30, 41, 31), "B", "Do B.", [], "high"),
        (shapely.box(30, 30, 40, 31), "A", "Do A.", [], "high"),
        (shapely.Point(95.5, 50.5), "C", "Do C.", [], "high"),
        (shapely.Point(80.5, 50.5), "A", "Ask.", ["below_high_ground"], "high"),
        (shapely.Point(79.5, 50.5), "A", "Do A.", [], "high"),
        (shapely.Point(85.5, 80.5), "A", "Do A.", ["reach_not_checked"], "high"),
        (shapely.Point(21, 61), "A", "Ask.", ["on_known_landslide"], "high"),
        (shapely.Point(22.2, 61), "A", "Do A.", [], "high"),
        (shapely.Point(25.5, 70.5), "A", "Ask.", ["on_known_landslide"], "high"),
        (shapely.Point(5.5, 65.5), "A", "Do A.", [], "high"),
        (shapely.Point(5.5, 5.5), None, "Ask.", ["no_data"], "none"),
        (shapely.Point(-50, 5.5), None, "Ask.", ["no_data"], "none"),
        (shapely.box(-1, 70, 9, 80), None, "Ask.", ["no_data"], "none"),
        (shapely.box(95, 70, 105, 80), "C", "Do C.", ["no_data"], "high"),
        (shapely.Point(5.5, 25.5), None, "Ask.", ["outside_applicability"], "none"),
        (shapely.box(9, 25, 19, 26), None, "Ask.", ["outside_applicability"], "none"),
        (shapely.Point(95.5, 25.5), "C", "Do C.", ["outside_applicability"], "low"),
        (shapely.Point(11.5, 5.5), "A", "Do A.", ["below_unassessed_ground"], "high"),
        (shapely.Point(5.5, 45.5), "A", "Do A.", [], "low"),
        (shapely.Point(30.5, 95.5), "A", "Do A.", ["outside_surveyed_area"], "moderate"),
    ],
)
def test_site_gets_highest_class_and_unassessed_parts_are_never_safe(published, shape, name, action, flags, confidence):
    assessment = assess_shape(published, shape)
    assert (assessment.class_name, assessment.action, [flag.code for flag in assessment.flags]) == (name, action, flags)
    assert assessment.confidence.level == confidence
    assert sum(class_share.share for class_share in assessment.shares) == pytest.approx(1)


@pytest.mark.parametrize(
    ("shape", "level", "zones", "cause", "shares"),
    [
        (shapely.Point(30.5, 30.5), 1, [1], "low_susceptibility", [1, 0, 0, 0]),
        (shapely.box(60, 30, 70, 31), 1, [1], "low_susceptibility", [1, 0, 0, 0]),
        (shapely.box(60.1, 30, 70.1, 31), 3, [2], "generalization", [0.99, 0, 0.01, 0]),
        (shapely.box(71, 30, 81, 31), 3, [2], "debris_flow", [0, 0, 1, 0]),
        (shapely.box(85, 45, 105, 55), 4, [3, 4], "high_susceptibility", [0, 0.25, 0.25, 0.5]),
        (shapely.LineString([(9, 5.5), (19, 5.5)]), 2, [], "no_data", [0.9, 0.1, 0, 0]),
        (shapely.box(-1, 70, 9, 80), 2, [], "no_data", [0.9, 0.1, 0, 0]),
        (shapely.Point(-50, 5.5), 2, [], "no_data", [0, 1, 0, 0]),
    ],
)
def test_site_gets_the_action_of_its_most_restrictive_level(zoned, shape, level, zones, cause, shares):
    assessment = assess_shape(zoned, shape)
    zoning = assessment.zoning
    assert (zoning.level.code, zoning.zones, zoning.cause.code) == (level, zones, cause)
    assert assessment.action == ZoningRules().levels[level - 1].action
    assert [item.share for item in zoning.shares] == pytest.approx(shares, abs=1e-4)
    sites = to_map_coordinates(np.array([shape, None]))
    assert measure_levels(zoned.zoning.levels, sites, CRS).tolist() == [level, 2]
    rows = build_site_table(measure_sites(zoned, sites, CRS), "ab", 1).to_records()
    assert [(row["action"], row["cause"]) for row in rows] == [
        (assessment.action, cause),
        (ZoningRules().levels[1].action, "no_data"),
    ]


def test_runout_path_runs_from_its_source_to_the_site(zoned):
    runout = assess_shape(zoned, shapely.Point(82.2, 30.2)).zoning.runout
    shapes = np.array([shapely.geometry.shape(runout.source), shapely.geometry.shape(runout.path)])
    expected = to_map_coordinates(
        np.array([shapely.Point(90.5, 30.5), shapely.LineString([(90.5, 30.5), (82.5, 30.5)])])
    )
    assert (shapely.hausdorff_distance(transform_geometries(shapes, LONLAT_CRS, CRS), expected) < 0.05).all()
    assert runout.text.startswith("A debris flow could reach the site along a path of 80 m")
    assert assess_shape(zoned, shapely.Point(79.5, 30.5)).zoning.runout is None


def test_site_lists_all_nearby_landslides_across_chunks(published, tmp_path):
    points = to_map_coordinates(shapely.points(np.random.default_rng(0).uniform(0, 100, (45_000, 2))))
    landslides = open_landslides(Features.from_geometries(points, CRS), GRID, 10, tmp_path)
    dense_map = replace(published, landslides=landslides, rules=RULES.model_copy(update={"nearby_metres": 20}))
    site = shapely.LineString([(1, 1), (99, 99)])
    assessment = assess_shape(dense_map, site)
    distances = np.sort(shapely.distance(points, to_map_coordinates(site)))
    assert (distances < 19.95).sum() <= assessment.landslides_nearby <= (distances < 20.05).sum()
    expected = distances[: assessment.landslides_nearby]
    assert [landslide.metres for landslide in assessment.all_nearby_landslides] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("max_count", [30, 5000])
def test_one_site_and_many_sites_count_the_same_landslides_as_brute_force(tmp_path, max_count):
    rng = np.random.default_rng(0)

    def draw_shapes(count):
        centers = shapely.points(rng.uniform(0, 100, (count, 2)))
        shapes = shapely.buffer(centers, rng.lognormal(-1, 1, count), quad_segs=1)
        shapes[::3], shapes[1::3] = centers[::3], shapely.boundary(shapes[1::3])
        return to_map_coordinates(shapes)

    shapes, sites = draw_shapes(1500), draw_shapes(40)
    landslides = open_landslides(Features.from_geometries(shapes, CRS), GRID, 10, tmp_path)
    distances = shapely.distance(sites[:, None], shapes)
    is_on_landslide, counts = landslides.measure_sites(sites, CRS, 150)
    assert ((distances < 149.98).sum(axis=1) <= counts).all() and (counts <= (distances < 150.02).sum(axis=1)).all()
    assert is_on_landslide.tolist() == (distances <= 10 * (shapely.get_dimensions(shapes) < 2)).any(axis=1).tolist()
    for index, site in enumerate(transform_geometries(sites, CRS, LONLAT_CRS)):
        measurements, nearest = landslides.measure_site(site, 150, max_count)
        assert np.ravel(measurements).tolist() == [is_on_landslide[index], counts[index]]
        assert len(nearest.distances) == counts[index] or max_count == 30
        assert nearest.distances[:3] == pytest.approx(np.sort(distances[index])[:3], abs=0.02)


def test_nearest_landslide_is_listed_when_a_distant_cluster_exceeds_the_maximum_count(tmp_path):
    points = to_map_coordinates(shapely.points(np.random.default_rng(0).uniform((90, 45), (95, 55), (200, 2))))
    landslides = open_landslides(Features.from_geometries(points, CRS), GRID, 10, tmp_path)
    site = to_map_coordinates(shapely.points([(5, 50)]))
    measurements, nearest = landslides.measure_site(transform_geometries(site, CRS, LONLAT_CRS)[0], 1000, 30)
    assert measurements.nearby_counts.tolist() == [200]
    assert nearest.distances[:3] == pytest.approx(np.sort(shapely.distance(site, points))[:3], abs=0.2)


def test_class_shares_include_part_outside_map(published):
    assessment = assess_shape(published, shapely.box(-10, 50, 42.5, 51))
    assert [class_share.share for class_share in assessment.shares] == pytest.approx(
        np.array([40, 2.5, 0, 10]) / 52.5, abs=1e-4
    )
    assert assessment.area_m2 == pytest.approx(5250, rel=1e-4)


def test_nearby_landslides_are_sorted_deduplicated_and_have_earliest_date(published):
    assessment = assess_shape(published, shapely.Point(25, 66))
    assert assessment.landslides_nearby == 2
    assert [(round(landslide.metres), str(landslide.date)) for landslide in assessment.nearest_landslides] == [
        (40, "2001-02-03"),
        (50, "2020-05-06"),
    ]
    assert assess_shape(published, shapely.Point(25, 90.5)).landslides_nearby == 0


def test_worst_place_is_highest_index_cell_of_site_class(published):
    index = make_patched_raster(0.1, (np.s_[33, 42], 0.5), (np.s_[34, 43], 0.4), (np.s_[50, 45], 0.6))
    location = shapely.Point(assess_shape(published, shapely.box(35, 30, 45, 40), index).worst_place)
    assert (
        transform_geometries(np.array([location]), LONLAT_CRS, CRS)[0].distance(
            to_map_coordinates(shapely.Point(42.5, 33.5))
        )
        < 0.01
    )


@pytest.mark.parametrize(
    ("changes", "level"),
    [
        ({"validation": "cell"}, "low"),
        ({"auc": 0.65}, "low"),
        ({"auc_interval": None}, "low"),
        ({"warnings": ["One storm."]}, "moderate"),
    ],
)
def test_confidence_is_limited_by_validation_results(published, changes, level):
    modified_map = PublishedMap(
        RULES.model_copy(update=changes), published.class_raster, published.caution_raster, published.landslides
    )
    assert assess_shape(modified_map, shapely.Point(30.5, 30.5)).confidence.level == level


def test_oversized_site_raises_limit_error(published):
    large = ComputedRaster(Grid(CRS, GRID.transform, 2000, 2000), lambda window: np.ones(window.shape))
    with pytest.raises(LimitError, match="Upload it"):
        assess_shape(published, shapely.box(0, 0, 1500, 1500), large)
    with pytest.raises(LimitError, match="outline"):
        assess_shape(published, shapely.LineString([(n / 10, 99 * (n % 2)) for n in range(1000)]))


def test_polygons_lines_and_points_are_totaled_in_their_units(published):
    shapes = [shapely.box(30, 50, 100, 60), shapely.LineString([(-5, 35.5), (45, 35.5)]), shapely.Point(85, 50)]
    shapes += [shapely.box(41, 1, 42, 2), shapely.Point(1e6, 1e6), None]
    measurements = measure_sites(published, to_map_coordinates(np.array(shapes)), CRS)
    totals = build_totals_table(measurements, 7)
    assert totals.get_column("sites") == [1, 1, 1, 3]
    assert totals.get_column("with_special_action") == [1, 0, 0, 3]
    assert totals.get_column("area_km2") == pytest.approx([0.05, 0.0101, 0.01, 0], rel=1e-4)
    assert totals.get_column("length_km") == pytest.approx([0.4, 0.05, 0, 0.05], rel=1e-4)
    assert totals.get_column("points") == [1, 0, 0, 1]
    rows = build_site_table(measurements, "abcdef", 7).to_records()
    assert [(row["class"], row["unit"], row["no_data"]) for row in rows] == [
        ("C", "km²", False),
        ("not assessed", "km", True),
        ("A", "points", False),
        ("B", "km²", False),
        ("not assessed", "points", True),
        ("not assessed", None, True),
    ]


def test_sites_across_antimeridian_get_correct_classes(tmp_path):
    grid = Grid(LONLAT_CRS, Affine(0.001, 0, 179.95, 0, -0.001, -16), 100, 100)
    class_codes = ArrayRaster(grid, np.tile(np.repeat([1, 3], 50), (100, 1)))
    features = Features.from_geometries(np.array([shapely.Point(-179.98, -16.05)]), LONLAT_CRS)
    landslides = open_landslides(features, grid, 100, tmp_path)
    fiji = PublishedMap(RULES, class_codes, ArrayRaster(grid, np.zeros((100, 100))), landslides)
    sites = [shapely.box(west, -16.06, east, -16.04) for west, east in ((-179.99, -179.97), (179.99, -179.97))]
    measurements = measure_sites(fiji, np.array([*sites, shapely.Point(-179.96, -16.01)]), LONLAT_CRS)
    fractions = measurements.amounts_by_class / measurements.sizes[:, None]
    np.testing.assert_allclose(fractions[:, :4], [[0, 0, 0, 1], [0, 0.25, 0, 0.75], [0, 0, 0, 1]], atol=1e-6)
    assert measurements.is_on_landslide.tolist() == [True, True, False]
