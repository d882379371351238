"""The pages, driven in Chromium. These need Playwright, and a `chromium` on the PATH."""

import shutil

import pytest

from twinclust import study

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
SCREENS = {"desktop": (1280, 800), "phone": (375, 720)}


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(params=SCREENS)
def page(browser, request):
    """A tab in which no script may fail, nothing may be fetched, and nothing may be wider than the screen."""
    width, height = SCREENS[request.param]
    tab, faults = browser.new_page(viewport={"width": width, "height": height}), []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda asked: asked.url.startswith("file:") or faults.append(asked.url))
    yield tab
    assert not faults and tab.evaluate("document.documentElement.scrollWidth") <= width
    tab.close()


def step(page):
    return int(page.input_value("#slider"))


def test_a_player_steps_by_key_button_and_slider_and_ends_in_the_answer(page, tmp_path):
    found = study.trace("dbscan", tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    page.click("#forward")
    assert step(page) == 3
    page.fill("#slider", "150")
    assert page.inner_text(".lit").strip() == found.rows()[150]["code"]
    assert page.locator("#variables dt").all_inner_texts() == [name for name, _ in found.steps[150].variables]
    page.keyboard.press("Shift+ArrowRight")
    assert found.steps[step(page)].scene != found.steps[150].scene
    page.keyboard.press("End")
    colours = page.eval_on_selector_all(".dot", "dots => dots.map(dot => dot.getAttribute('fill'))")
    assert len(set(zip(colours, found.result.labels, strict=True))) == len(set(colours)) > 2
    page.keyboard.press("Space")
    page.wait_for_function("slider.value > 2 && slider.value < 100")
    page.click("#play")
    assert page.inner_text("#play") == "Play"


def test_a_call_leads_into_the_folded_machinery_even_in_a_notebooks_frame(page, monkeypatch):
    shown = []
    monkeypatch.setattr("twinclust.study.sources.showing.Sources.report", lambda self, *_: shown.append(self))
    study.show("kmeans", "page.html")
    page.set_content(shown[0]._repr_html_())
    frame = page.frame_locator("iframe")
    link = frame.locator("a", has_text="squared_distance").first
    target = frame.locator(f'[id="{link.get_attribute("href")[1:]}"]')
    link.click()
    playwright.expect(target).to_be_in_viewport()
