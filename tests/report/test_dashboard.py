"""The page in a real Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from made_up_runs import AWKWARD_NAMES
from spallbench.report.collecting import collect
from spallbench.report.writing import write_report
from support import SHORT_LIFE

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-smooth-scrolling",
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def open_page(browser, tmp_path):
    """A lone copy of the page, offline. Any error, dialog or request fails the test."""
    context, trouble = (
        browser.new_context(offline=True, viewport={"width": 1400, "height": 9000}),
        [],
    )

    def load(report):
        address = shutil.copyfile(report / "index.html", tmp_path / "alone.html").as_uri()
        page = context.new_page()
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: line.type == "error" and trouble.append(line.text))
        page.on("request", lambda request: request.url == address or trouble.append(request.url))
        page.goto(address)
        expect(page.locator("#run .chart svg.marks").first).to_be_visible()
        expect(page.locator(".waiting")).to_have_count(0)
        return page

    yield load
    context.close()
    assert not trouble


def column(page, number):
    return page.locator(f"#leaderboard tbody td:nth-child({number})")


def test_the_leaderboard_sorts_and_filters(open_page, awkward_report):
    page = open_page(awkward_report)
    expect(column(page, 4)).to_have_text(["91.00 ±1.00", "81.00 ±1.00", "60.50 ±0.71"])
    page.locator("#leaderboard").get_by_role("button", name="balanced accuracy").dblclick()
    expect(column(page, 4)).to_have_text(["60.50 ±0.71", "81.00 ±1.00", "91.00 ±1.00"])
    page.locator("#leaderboard").get_by_label("noise.snr_db").select_option(label="4")
    expect(column(page, 2)).to_have_text(["4", "4"])
    page.locator("#leaderboard").get_by_label("Filter").fill("轴")
    expect(column(page, 1)).to_have_text(["=</script>&轴"])
    expect(page.locator("#simulated")).to_contain_text("All runs use simulated signals")


def test_names_stay_text_in_tables_and_charts(open_page, awkward_report):
    page = open_page(awkward_report)
    expect(page.locator("#run-classes tbody td:first-child")).to_have_text(list(AWKWARD_NAMES))
    assert set(AWKWARD_NAMES) < set(page.locator("#run .chart text").all_text_contents())
    page.locator("#run .mark-rect.role-mark path").first.hover(position={"x": 3, "y": 3})
    expect(page.locator("#vg-tooltip-element")).to_contain_text(AWKWARD_NAMES[0])
    assert page.locator("img").count() == 0


def test_every_kind_of_chart_is_drawn_from_real_jobs(open_page, job, tmp_path):
    for model in ("wdcnn", "cnn_lstm"):
        for split in (["split=random", "data.step=1024"], ["split=bearing", "split.fold=0"]):
            job(f"model={model}", *split)
    job("model=rms", *SHORT_LIFE)
    write_report(collect([tmp_path / "out"]), tmp_path / "report")
    page = open_page(tmp_path / "report")

    def marks(title, kind):
        return page.locator(".chart", has_text=title).locator(f".mark-{kind}.role-mark > *")

    expect(page.locator("#audit tbody tr")).to_have_count(2)
    expect(marks("Score against cost", "symbol")).to_have_count(4)
    expect(marks("From leaky to strict", "symbol")).to_have_count(4)
    expect(marks("validation loss", "line")).to_have_count(2 * 4)
    page.locator("#leaderboard").get_by_label("Filter").fill("wdcnn LEAK")
    expect(marks("validation loss", "line")).to_have_count(2)

    page.locator("#leaderboard tbody tr").click()
    expect(page.locator("#run")).to_contain_text("wdcnn on synthetic (simulated), split=random")
    expect(marks("t-SNE by layer", "symbol")).to_have_count(6 * 200)
    expect(marks("Feature covariance", "rect")).to_have_count(16**2 + 3 * 32**2 + 4**2)
    page.locator("#detectors-leaderboard tbody tr").click()
    expect(marks("Timeline", "symbol")).to_have_count(2 * 60)  # in two panels
    expect(marks("Timeline", "rule")).to_have_count(2 * 2)


@pytest.mark.parametrize("wanted", ["idsmm", "no such row"])
def test_a_filter_that_leaves_no_curves_leaves_every_section(open_page, job, tmp_path, wanted):
    # With a second column the legend lists what is drawn, and so can be empty.
    for settings in (["model=wdcnn"], ["model=wdcnn", "trainer.max_epochs=3"], ["model=idsmm"]):
        job(*settings)
    write_report(collect([tmp_path / "out"]), tmp_path / "report")
    page = open_page(tmp_path / "report")
    page.set_viewport_size({"width": 1400, "height": 800})
    height = page.evaluate("document.documentElement.scrollHeight")
    curves = page.locator("section", has=page.get_by_role("heading", name="Curves", exact=True))

    page.locator("#leaderboard").get_by_label("Filter").fill(wanted)
    expect(curves).to_contain_text("None of the leaderboard's visible rows")
    assert page.evaluate("document.documentElement.scrollHeight") <= height
    for link in page.locator("nav a").all():
        link.click()
        expect(page.locator(f"{link.get_attribute('href')} .card").first).to_be_in_viewport()
    page.locator("#leaderboard").get_by_label("Filter").fill("")
    expect(curves.locator(".mark-line.role-mark > *")).to_have_count(4)


def test_keys_work_on_a_row_and_focus_follows_the_opened_run(open_page, awkward_report):
    page = open_page(awkward_report)
    page.set_viewport_size({"width": 1400, "height": 500})
    rows, runs = page.locator("#leaderboard tbody tr"), page.get_by_role("heading", name="Runs")
    rows.first.focus()
    page.keyboard.press("Tab")
    expect(rows.nth(1)).to_be_focused()
    page.keyboard.press("Shift+Tab")
    expect(rows.first).to_be_focused()
    page.keyboard.press("End")
    expect(rows.first).not_to_be_in_viewport()

    for number, key in ((1, "Enter"), (2, "Space"), (0, None)):
        rows.nth(number).press(key) if key else rows.nth(number).click()
        expect(runs).to_be_focused()
        expect(runs).to_be_in_viewport()
        page.keyboard.press("Tab")
        expect(page.get_by_label("Row", exact=True)).to_be_focused()
        expect(page.get_by_label("Row", exact=True)).to_have_value(str(number))
