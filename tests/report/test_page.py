"""The page in real Chromium, held against the CSV file of the same run."""

import json
import subprocess
import sys

import numpy as np
import pytest
import tomli_w
from playwright.sync_api import sync_playwright

from gridoxide.cli.report import curves, document
from in_process import command
from native_tools import need
from report_files import two_areas
from small_grids import event, fault, one_machine

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]
HOSTILE = [
    "</script><script>window.broken=1</script>",
    "<img src=x onerror=window.broken=1>",
    "<b>bold</b> &amp; <a href=x>y</a><br>",
    "%{x} $a^2$ {{7*7}} <extra>é</extra>",
]


class Page:
    """A report in a tab. Each method waits until the page has drawn what it asks for."""

    def __init__(self, tab):
        self.tab, self.troubles = tab, []
        tab.set_default_timeout(120_000)
        tab.on("console", lambda said: said.type == "error" and self.troubles.append(said.text))
        tab.on("pageerror", self.troubles.append)
        tab.on("request", lambda to: to.url.startswith("file:") or self.troubles.append(to.url))

    def open(self, path):
        self.tab.goto(path.as_uri())
        return self.settled()

    def settled(self):
        self.tab.wait_for_selector("body[aria-busy=false]")
        return self

    def texts(self, selector):
        return self.tab.locator(selector).locator("visible=true").all_inner_texts()

    def type(self, text, into="#search"):
        self.tab.fill(into, text)
        return self.settled()

    def click(self, selector):
        self.tab.click(selector)
        return self.settled()

    def slide_to(self, moment):
        moved = "(s, t) => { s.value = t; s.dispatchEvent(new Event('input')) }"
        self.tab.locator("#slider").evaluate(moved, moment)
        return self.settled()

    def plot(self, title):
        return self.tab.locator(f".panel:has(h3:has-text('{title}')) .plot")

    def lines(self, title):
        """What plotly has been given to draw, by name; the band is under ""."""
        drawn = "plot => plot.data.map(d => [d.name ?? '', [...d.x], [...d.y]])"
        traces = self.plot(title).evaluate(drawn)
        return {name: np.array([x, y], float) for name, x, y in traces}

    def hover(self, plot, trace, point):
        """The text that shows when the mouse is on a point."""
        x, y = plot.evaluate(
            """({data, _fullLayout: {xaxis, yaxis}}, [k, point]) =>
                [xaxis.l2p(data[k].x[point]), yaxis.l2p(data[k].y[point])]""",
            [trace, point],
        )
        plot.locator(".nsewdrag").hover(position={"x": x, "y": y}, force=True)
        return plot.locator(".hovertext").text_content()

    def ranges(self):
        return self.tab.locator(".plot.js-plotly-plot, #strip").evaluate_all(
            "plots => plots.map(plot => plot.layout.xaxis.range)"
        )

    def map_colours(self):
        return self.tab.locator("#map").evaluate(
            """({data}) => {
                const {customdata, marker} = data.find(trace => trace.marker?.colorbar);
                return Object.fromEntries(customdata.map((bus, k) => [bus, marker.color[k]]));
            }"""
        )

    def extremes(self):
        """Of every curve in the page that is a signal."""
        return self.tab.evaluate(
            """Object.fromEntries(view.run.panels.flatMap(({curves}) => curves).map(
                ({name, values}) => [name, [Math.min(...values), Math.max(...values)]]))"""
        )


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=need("chromium"), args=QUIET)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    tab = browser.new_page(viewport={"width": 1500, "height": 1500}, offline=True)
    yield (page := Page(tab))
    tab.close()
    assert page.troubles == []


def run(study, *more, status=0):
    """The report, and the columns of the CSV file."""
    report, out = study.with_name("report.html"), study.with_name("out.csv")
    done = command("run", study, "--report", report, "--out", out, *more)
    assert done.status == status, done.stderr
    with out.open() as file:
        names = file.readline().strip().split(",")
        return report, dict(zip(names, np.loadtxt(file, delimiter=",", ndmin=2).T, strict=True))


def assert_keeps_extremes(page, csv):
    kept = page.extremes()
    for name in csv.keys() - {"t"}:
        assert kept[name] == [csv[name].min(), csv[name].max()], name


def test_curves_can_be_searched_and_zoomed_and_the_map_follows_the_slider(page, configs, tmp_path):
    events = [*fault("bus_8", 0.5, 0.6), event(1.0, "bus_trip", "bus_8")]
    outputs = ["bus_*.vm", "branch_7_8_1.p_from", "branch_7_8_1.x_from"]
    study = two_areas(configs, tmp_path, event=events, interface={"outputs": outputs})
    report, csv = run(study)
    page.open(report)
    assert page.texts(".verdict h2")[0].endswith("1 bus is dead.")
    assert "bus_8 loses every source" in page.texts(".warnings p")[0]
    assert_keeps_extremes(page, csv)

    drawn = page.lines("Voltage")
    band, named = drawn.pop(""), [name.split()[0] for name in drawn]
    assert len(named) == 6
    for name, (t, values) in zip(named, drawn.values(), strict=True):
        np.testing.assert_array_equal(t, csv["t"])
        np.testing.assert_allclose(values, csv[name], rtol=4e-5)
    rest = np.array([csv[name] for name in csv if name.endswith(".vm") and name not in named])
    np.testing.assert_allclose(band[1, : len(t)], rest.min(axis=0), rtol=4e-5)
    np.testing.assert_allclose(band[1, len(t) : -1][::-1], rest.max(axis=0), rtol=4e-5)

    assert page.type("1").texts(".legend b") == ["gen_1_1", "gen_1_1", "bus_1.vm"]
    assert page.type("bus 10, p_fr").texts(".legend b") == ["bus_10.vm", outputs[1]]
    assert page.type("no such").texts("#nothing, .legend")[0].startswith("No curve matches")
    page.type("")

    for moment, open_branches in (0.55, "0"), (1.5, "4"):
        row = np.searchsorted(csv["t"], moment + 1e-6) - 1
        live = {name[:-3]: csv[name][row] for name in csv if ".vm" in name and csv[name][row]}
        assert page.slide_to(moment).map_colours() == pytest.approx(live, rel=4e-5)
        assert page.texts("#open, #dead") == [open_branches, str(11 - len(live))]
    assert page.click(".happening >> nth=1").texts("#time") == ["0.6 s"]
    page.tab.press("#slider", "ArrowRight")
    assert page.settled().texts("#time") == ["0.605 s"]

    area = page.plot("Rotor").locator(".nsewdrag")
    box = area.bounding_box()
    start, stop = ({"x": share * box["width"], "y": 100} for share in (0.25, 0.5))
    area.drag_to(area, source_position=start, target_position=stop, force=True, steps=3)
    page.tab.wait_for_selector("#whole")
    np.testing.assert_allclose(page.settled().ranges(), [[0.5, 1.0]] * 6, atol=0.01)
    assert page.click("#whole").ranges() == [[0, 2]] * 6


def test_an_unstable_case_is_explained(page, tmp_path):
    # With no power out, H = 3 s and 0.8 pu in, the rotor gains 8 Hz/s, and 1440°/s² × t².
    solver = {"end": 3.0, "method": "rodas5p"}
    study = one_machine(
        tmp_path, "1 'GENCLS' 1 3 0 /", event=fault("bus_2", 1, 1.25), solver=solver
    )
    page.open(run(study)[0])
    assert page.texts(".verdict h2")[0].startswith("UNSTABLE")
    story = " ".join(page.texts(".verdict li"))
    assert "1 machine with 80 MW ran ahead of 1 machine" in story
    assert "0.25 s later: fault cleared at bus_2" in story
    assert "For 0.25 s the voltage at gen_1_1 was under" in story
    assert "first swing" not in story
    _, _, angles, hertz = page.texts(".parting tbody >> nth=0 >> td")
    start, cleared, lost = map(float, angles.split("→"))
    assert cleared - start == pytest.approx(90, abs=1)
    assert lost - start > 179
    assert hertz.startswith("60.00 → 62.00")
    assert page.texts(".happening")[-1].endswith("gen_1_1 runs ahead of gen_3_1")
    # The page opens on the loss, and not on the turns that follow it.
    assert page.plot("Rotor").evaluate("plot => plot.layout.yaxis.range[1]") < 720
    assert page.lines("Rotor")["gen_1_1 B1"][1, -1] > 3600


def test_names_stay_text(page, configs, tmp_path):
    study = two_areas(configs, tmp_path, HOSTILE, screen={"each": ["unit"]})
    study = study.rename(study.with_name("<i>&amp;.toml"))
    report = tmp_path / "report.html"
    assert command("screen", study, "--report", report, "--out", tmp_path / "t.csv").status == 0
    page.open(report)
    assert page.texts("h1") == [study.name]
    listed = sorted(page.texts("#ranking td:nth-child(2)"))
    assert listed == [f"trip_gen_{k}_1 {name}" for k, name in enumerate(HOSTILE, start=1)]

    for number, name in enumerate(HOSTILE, start=1):
        assert page.type(name).texts(".legend .name")[0] == f"gen_{number}_1 {name}"
        assert name in page.hover(page.plot("Voltage"), trace=1, point=200)
        assert name in page.hover(page.tab.locator("#map"), trace=2, point=number - 1)
    assert page.tab.evaluate("window.broken") is None
    assert page.tab.locator("img, svg a, h1 i").count() == 0


@pytest.mark.slow
def test_a_sweep_can_be_sorted_and_searched_and_its_worst_are_drawn(page, configs, tmp_path):
    study, report = two_areas(configs, tmp_path), tmp_path / "report.html"
    words = "--each", "bus", "--critical-clearing", "--set", "screen.clearing_resolution=0.05"
    done = command(
        "screen", study, *words, "--report", report, "--out", tmp_path / "t.csv", "--json"
    )
    rows = json.loads(done.stdout)["contingencies"]
    page.open(report)

    def listed(column):
        return [text.split()[0] for text in page.texts(f"#ranking td:nth-child({column})")]

    assert listed(2) == [row["name"] for row in rows]
    page.click("#ranking th:has-text('critical')")
    rows_by_time = sorted(rows, key=lambda row: row["critical_clearing"])
    assert listed(2) == [row["name"] for row in rows_by_time] != [row["name"] for row in rows]
    assert listed(4)[0] == f"{rows_by_time[0]['critical_clearing']:.3f}"
    page.type("1, BUS 9", "#filter")
    assert sorted(listed(2)) == ["fault_bus_1", "fault_bus_9"]

    tightest = min(rows, key=lambda row: row["unstable_clearing"] or 9)
    too_long = f"{tightest['name']}, lasting {tightest['unstable_clearing']:g} s"
    assert page.texts("#runs button") == [*(row["name"] for row in rows[:5]), too_long]
    assert (
        page.click("#runs button >> nth=5")
        .texts("[data-run] h2")[0]
        .startswith(f"{too_long}: UNSTABLE")
    )
    page.click("#runs button >> nth=3")
    bus = rows[3]["name"].removeprefix("fault_")
    assert page.texts(".what") == [f"fault at {bus}", f"fault cleared at {bus}"]
    assert page.slide_to(0.05).map_colours()[bus] < 1e-3
    angles = np.array([y for name, (_, y) in page.lines("Rotor").items() if name])
    widest = np.degrees(rows[3]["angle_separation"])
    assert np.ptp(angles, axis=0).max() == pytest.approx(widest, abs=0.01)


@pytest.mark.slow
def test_a_page_with_too_little_room_says_so_and_keeps_the_extremes(
    page, configs, tmp_path, monkeypatch
):
    monkeypatch.setattr(curves, "MOST_IN_PANEL", 7)
    monkeypatch.setattr(document, "_BESIDE_CURVES", 2_000_000 + document.room_for(1).bytes - 9000)
    solver, outputs = {"end": 60.0}, {"outputs": ["bus_*.vm"]}
    events = fault("bus_8", 31.0, 31.005)
    report, csv = run(two_areas(configs, tmp_path, event=events, solver=solver, interface=outputs))
    notes = " ".join(page.open(report).texts(".note"))
    assert f"{len(csv['t']):,} rows are thinned" in notes
    assert "The map has only the 7 buses" in notes
    assert len(page.map_colours()) == 7
    drawn = page.lines("Voltage")
    band, named = drawn.pop("")[1], [name.split()[0] for name in drawn]
    assert len(band) < 1000
    assert_keeps_extremes(page, {name: csv[name] for name in named})
    rest = np.array([csv[name] for name in csv.keys() - {"t", *named}])
    assert (np.nanmin(band), np.nanmax(band)) == (rest.min(), rest.max())


@pytest.mark.slow
def test_two_thousand_buses_fit_with_every_extreme(page, reference, tmp_path):
    case = reference / "grids" / "activsg2000"
    grid = {"network": str(case / "case.raw"), "dynamics": str(case / "case.dyr")}
    outputs = ["bus_*.vm", "bus_*.freq", "branch_*.p_from", "branch_*.q_from"]
    tables = {"grid": grid, "solver": {"end": 12.0}, "interface": {"outputs": outputs}}
    study, report, out = (tmp_path / name for name in ("s.toml", "r.html", "r.parquet"))
    study.write_text(tomli_w.dumps(tables | {"event": fault("bus_5015", 1.0, 1.08)}))
    words = sys.executable, "-m", "gridoxide", "run", study, "--report", report, "--out", out
    subprocess.run(words, check=True, capture_output=True, timeout=150)
    assert report.stat().st_size < 15e6
    table = pytest.importorskip("pyarrow.parquet").read_table(out)
    assert_keeps_extremes(page.open(report), {n: table[n].to_numpy() for n in table.column_names})
    assert len(page.map_colours()) >= 2000

    # While the slider moves, the page colours the points itself, and must do so as plotly does.
    fills = """() => [...document.querySelectorAll('.tracebuses .point')].map(point => {
        const paint = (window.paint ??= document.createElement('canvas').getContext('2d'));
        paint.fillStyle = point.style.fill;
        paint.fillRect(0, 0, 1, 1);
        return [...paint.getImageData(0, 0, 1, 1).data];
    })"""
    before = np.array(page.slide_to(1.1).tab.evaluate(fills))
    moving = page.tab.evaluate(
        f"async () => {{ moveTo(9); await new Promise(requestAnimationFrame); return ({fills})() }}"
    )
    assert abs(before - moving).max() > 30
    np.testing.assert_allclose(page.settled().tab.evaluate(fills), moving, atol=3)
