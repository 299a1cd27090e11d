"""The site of `reproduce --html`, opened from its files in Chromium with no network."""

import shutil
from pathlib import Path
from urllib.parse import urldefrag

import pytest
from playwright.sync_api import expect
from test_browser import browser as browser

from acontrario.commands import cli
from acontrario.lab.reproduce.catalogue import choose

pytestmark = pytest.mark.browser

RUN = ["index", "course/3_alignments", "explore/operator", "smooth_contours/quantization"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Only some notebooks are run, and the pages are moved away from the rest of the output."""
    folder = tmp_path_factory.mktemp("site")
    assert cli.main(["reproduce", *RUN, "--quick", "--html", "--output", str(folder / "run")]) == 0
    return Path(shutil.move(folder / "run" / "html", folder / "published"))


@pytest.fixture
def page(browser):
    context = browser.new_context(offline=True)
    page, requests = context.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.on("requestfailed", lambda request: requests.append(f"failed {request.url}"))
    yield page
    context.close()
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == []


def test_every_link_resolves_and_every_page_is_whole(site, page):
    waiting, anchors, wanted = [(site / "index.html").as_uri()], {}, set()
    for address in waiting:
        assert address.startswith(site.as_uri())
        if address.endswith(".csv"):
            assert (site / address.removeprefix(f"{site.as_uri()}/")).is_file()
            continue
        page.goto(address)
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)"), address
        anchors[address] = page.evaluate("[...document.querySelectorAll('[id]')].map(e => e.id)")
        for link in page.evaluate("[...document.links].map(link => link.href)"):
            target, anchor = urldefrag(link)
            if target.startswith("file:"):
                waiting += [target] * (target not in waiting)
                wanted |= {(target, anchor)} if anchor else set()
        page.evaluate("document.querySelectorAll('pre, code').forEach(code => code.remove())")
        assert not {"$", "\\"} & set(page.text_content("main")), f"raw TeX in {address}"
    names = ["gallery", "claims", *(each.name for each in choose())]
    assert set(anchors) == {(site / f"{name}.html").as_uri() for name in names}
    assert [pair for pair in wanted if pair[1] not in anchors[pair[0]]] == []


def test_a_lesson_has_mathematics_and_folded_answers(site, page):
    page.goto((site / "index.html").as_uri())
    page.locator("header").get_by_text("Course").click()
    expect(page.get_by_text("has not been run")).to_be_visible()
    for _ in range(2):
        page.click("[rel=next]")
    expect(page.get_by_text("has not been run")).to_have_count(0)
    assert page.locator("math").first.bounding_box()["width"] > 0
    answer = page.locator("main details", has_text="Answer to exercise 1")
    expect(answer.locator(".highlight")).to_be_hidden()
    answer.locator("summary").click()
    expect(answer.locator(".highlight")).to_be_visible()


@pytest.mark.parametrize("name", ["explore/operator", "gallery"])
def test_widgets_and_figures_have_their_pictures(site, page, name):
    page.goto((site / f"{name}.html").as_uri())
    assert page.locator("main img").first.bounding_box()["width"] > 300
