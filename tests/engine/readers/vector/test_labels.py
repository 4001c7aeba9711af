"""Detection of labels by their structure, in any language."""

import numpy as np
import openpyxl
import pytest

from tests.engine.readers.reading import read_layer, read_question
from tests.engine.readers.samples import make_lonlat_points, write_table
from tests.support.files import make_cell_box, write_text, write_vector

POINTS = make_lonlat_points(80)
EXPECTED = [1] * 40 + [0] * 40


def assert_question_leads_to(path, expected, **options):
    """Assert that every preview is true, that some choice gives the labels `expected`, and that a likely one does."""
    question = read_question(path, "inventory", **options)
    correct_answers = []
    for choice in question.choices[:16]:
        labels = read_layer(path, "inventory", **options | choice.answer).data.values
        assert choice.preview.startswith(f"{labels.sum():,.0f} landslide")
        if labels.tolist() == list(expected):
            correct_answers.append(choice.answer)
    assert correct_answers
    assert question.likely in (None, *correct_answers)


@pytest.mark.parametrize(
    ("name", "landslide", "stable"),
    [
        ("type", "LS", "No LS"),
        ("类型", "隐患点", "非隐患点"),
        ("滑坡", "有", "无"),
        ("tipo", "Frana", "Non frana"),
        ("group", 1, 2),
        ("estado", "Presencia", "Ausencia"),
        ("tipo", "Deslizamiento", "Estable"),
        ("estado", "Inestable", "Estable"),
        ("stable", "no", "yes"),
        ("class", 0, 1),
    ],
)
def test_two_groups_raise_question_whatever_their_words(tmp_path, name, landslide, stable):
    path = write_table(tmp_path / "a.csv", POINTS, **{name: [landslide] * 40 + [stable] * 40})
    assert_question_leads_to(path, EXPECTED)


@pytest.mark.parametrize("seed", range(12))
def test_shuffled_labels_in_random_words_raise_question(tmp_path, seed):
    rng = np.random.default_rng(seed)
    name, stable, *kinds = ("".join(map(chr, rng.integers(0x430, 0x450, 7))) for _ in range(3 + seed % 3))
    labels = rng.permutation([1] * int(rng.integers(20, 40)) + [0] * int(rng.integers(41, 90)))
    columns = {f"factor {index}": rng.normal(size=len(labels)) for index in range(seed)}
    columns[name] = [rng.choice(kinds) if label else stable for label in labels]
    assert_question_leads_to(write_table(tmp_path / "a.csv", make_lonlat_points(len(labels), seed), **columns), labels)


@pytest.mark.parametrize("seed", range(20))
def test_ordinary_inventory_raises_no_question(tmp_path, seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(30, 300))
    columns = {
        "id": range(count),
        "name": [f"Site {index}" for index in range(count)],
        "date": np.datetime64("2001-01-01") + rng.integers(0, 7000, count),
        "type": rng.choice(["Rock fall", "debris flow", "slide"], count),
        "trigger": rng.choice(["rainfall", "earthquake"], count),
        "district": rng.choice(["Alto", "Bajo", "Centro", "Norte", "Sur"], count),
        "volume": np.where(rng.random(count) < 0.15, 0, rng.uniform(10, 9000, count).round(1)),
        "remark": rng.choice(["", "", "road", "house"], count),
        "country": ["X"] * count,
    }
    layer = read_layer(write_table(tmp_path / "a.csv", make_lonlat_points(count, seed), **columns), "inventory")
    assert (layer.counts["landslides"], int(np.isnat(layer.data.dates).sum())) == (count, 0)


def test_several_codes_can_mark_landslides(tmp_path):
    path = write_table(tmp_path / "a.csv", POINTS, code=np.repeat([2, 3, 0, 1], 20))
    assert_question_leads_to(path, EXPECTED)
    assert_question_leads_to(path, EXPECTED, field="code")
    for value in ("2,3", [2, 3], ["2", "3.0"]):
        assert read_layer(path, "inventory", field="code", landslide_value=value).data.values.tolist() == EXPECTED
    layer = read_layer(path, "inventory", field="code", landslide_value=[2, 3], non_landslide_value="0")
    assert layer.data.values.tolist() == EXPECTED[:60]
    assert read_question(path, "inventory", field="code", landslide_value=[2, 7]).code == "unknown_label"


def test_mapping_units_with_zero_landslide_area_raise_question(tmp_path):
    rng = np.random.default_rng(0)
    areas = rng.permutation(np.r_[np.zeros(70), rng.integers(1000, 7000, 30)])
    units = [make_cell_box(*divmod(index, 10)) for index in range(100)]
    factors = {name: rng.normal(size=100) for name in "abcd"}
    assert_question_leads_to(write_vector(tmp_path / "a.gpkg", units, superficie=areas, **factors), areas > 0)


def test_merged_or_once_written_labels_apply_to_their_rows(tmp_path):
    labels = ["landslide", *[None] * 39, "non-landslide", *[None] * 39]
    workbook = openpyxl.Workbook()
    for row in [("lon", "lat", "label"), *((*point, label) for point, label in zip(POINTS, labels, strict=True))]:
        workbook.active.append(row)
    workbook.active.merge_cells("C2:C41")
    workbook.active.merge_cells("C42:C81")
    workbook.save(tmp_path / "a.xlsx")
    for path in (tmp_path / "a.xlsx", write_table(tmp_path / "b.csv", POINTS, label=labels)):
        assert read_layer(path, "inventory").data.values.tolist() == EXPECTED


@pytest.mark.parametrize("divider", ["Non-landslide points\nlon,lat\n", "非滑坡点,\n", "lon,lat\n", "\n"])
def test_blocks_of_rows_raise_question(tmp_path, divider):
    lines = [f"{x},{y}\n" for x, y in POINTS]
    text = "".join(["lon,lat\n", *lines[:40], divider, *lines[40:]])
    assert_question_leads_to(write_text(tmp_path / "a.csv", text), EXPECTED)


def test_joined_sheets_raise_question(tmp_path):
    workbook = openpyxl.Workbook()
    for title, points in (("frane", POINTS[:40]), ("stabili", POINTS[40:])):
        sheet = workbook.create_sheet(title)
        for row in [("lon", "lat"), *points.tolist()]:
            sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert read_question(tmp_path / "a.xlsx", "inventory").likely is None
    assert_question_leads_to(tmp_path / "a.xlsx", EXPECTED, source="*")


@pytest.mark.parametrize("layout", ["wide", "dated", "dated and wide", "agency", "negated"])
@pytest.mark.parametrize("seed", range(2))
def test_three_shuffled_unequal_groups_raise_question(tmp_path, layout, seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation([1] * 57 + [0] * 23)
    stable = "Kayma yok" if layout == "negated" else "Kararlı"
    columns = {"tür": np.where(labels, rng.choice(["Kayma", "Akma"], 80), stable)}
    if layout != "dated":
        columns |= {f"factor {index}": rng.normal(size=80) for index in range(5)}
    if layout != "wide":
        columns["tarih"] = np.datetime64("2001-01-01") + rng.integers(0, 7000, 80)
    if layout in ("agency", "negated"):
        columns |= {name: rng.choice(["kil", "marn", "tüf", "bazalt", "şist"], 80) for name in ("üst", "alt")}
    if layout == "agency":
        columns["alan"] = labels * rng.integers(400, 9000, 80)
    assert_question_leads_to(write_table(tmp_path / "a.csv", POINTS, **columns), labels)


@pytest.mark.parametrize(
    "templates", [("NLS{}", "LS{}"), ("稳定点{}", "滑坡{}号"), ("E-{:03}", "D-{:03}"), ("N{}", "{}")]
)
def test_labels_in_numbered_names_raise_question(tmp_path, templates):
    labels = np.random.default_rng(0).permutation([1] * 47 + [0] * 33)
    names = [templates[label].format(index) for index, label in enumerate(labels)]
    assert_question_leads_to(write_table(tmp_path / "a.csv", POINTS, name=names), labels)


@pytest.mark.parametrize("values", [["X"], ["Crollo", "Colata"]])
def test_attribute_that_is_empty_for_stable_points_raises_question(tmp_path, values):
    rng = np.random.default_rng(0)
    labels = rng.permutation([1] * 47 + [0] * 33)
    path = write_table(tmp_path / "a.csv", POINTS, frana=np.where(labels, rng.choice(values, 80), ""))
    assert_question_leads_to(path, labels)


@pytest.mark.parametrize("counts", [(47, 33), (45, 20, 15)])
def test_inventory_sorted_by_district_raises_no_question(tmp_path, counts):
    districts = np.repeat(["Alto", "Bajo", "Centro"][: len(counts)], counts)
    dates = np.datetime64("2001-01-01") + np.random.default_rng(0).integers(0, 7000, 80)
    path = write_table(tmp_path / "a.csv", POINTS[POINTS[:, 0].argsort()], municipio=districts, fecha=dates)
    assert read_layer(path, "inventory").counts["landslides"] == 80
