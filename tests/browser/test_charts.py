"""The chart components, on data that the studies of the other tests do not produce."""

from playwright.sync_api import expect

from tests.browser.actions import download_chart_rows, get_chart

_RENDER_CHART_SCRIPT = """async ([componentName, props]) => {
    const { h, render } = await import("/static/vendor/preact.js");
    const charts = await import("/static/app/components/charts/charts.js");
    render(h(charts[componentName], props), document.body.appendChild(document.createElement("div")));
}"""


def render_chart(page, component_name, **props):
    page.evaluate(_RENDER_CHART_SCRIPT, [component_name, {"title": "Test", "xLabel": "x", "yLabel": "y"} | props])
    return get_chart(page, "Test")


def test_bars_with_equal_names_have_separate_rows_and_zero_values_have_no_length(page):
    chart = render_chart(page, "BarChart", names=["same", "same"], series=[{"name": "Value", "values": [0, 0]}])
    bars = chart.locator("g[stroke='#0072b2'] line")
    expect(bars).to_have_count(2)
    boxes = bars.evaluate_all("(bars) => bars.map((bar) => [bar.getBBox().width, bar.getBBox().y])")
    assert [width for width, _ in boxes] == [0, 0]
    assert boxes[0][1] < boxes[1][1]


def test_csv_download_is_complete_when_it_exceeds_the_request_size_limit(page):
    name, values = "滑坡" * 30, list(range(8000))
    assert len(name.encode()) * len(values) > 2**20
    render_chart(page, "LineChart", series=[{"name": name, "x": values, "y": values}])
    assert download_chart_rows(page, "Test") == [["Series", "x", "y"], *([name, value, value] for value in values)]
