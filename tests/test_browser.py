"""The explorers in real JupyterLab, driven through Chromium on the loopback address.

Set CHROMIUM to the browser's path if it is not `chromium` on PATH, and SCREENSHOTS to a folder to
keep a picture of each explorer.
"""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from acontrario.lab.places import DATA

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"),
        *(f"--IdentityProvider.token={token}", "--LabApp.news_url=None"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    settings = home / "config/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text(json.dumps({"fetchNews": "false"}))
    private = {"JUPYTER_CONFIG_DIR": str(home / "config"), "JUPYTER_DATA_DIR": str(home / "data")}
    command = [sys.executable, "-m", "acontrario", "lab", home / "notebooks", *options]
    with (home / "log").open("w") as log:
        server = subprocess.Popen(command, env=os.environ | private, stdout=log, stderr=log)
    try:
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            assert server.poll() is None, (home / "log").read_text()
            time.sleep(0.1)
        yield lambda path: f"http://127.0.0.1:{port}/{path}?token={token}&reset"
    finally:
        server.terminate()
        server.wait(60)


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1400, "height": 1300})
    page.set_default_timeout(60_000)
    yield page
    page.close()


def open_explorer(page, address, name):
    page.goto(address(f"lab/tree/explore/{name}.ipynb"))
    expect(page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]")).to_be_visible()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu [data-command='runmenu:run-all']").click()
    expect(page.locator(".acontrario-counts p")).to_be_visible()


def handle(page, label):
    row = page.locator(".widget-slider", has=page.get_by_text(label, exact=True))
    return row.locator(".noUi-handle")


def see_change(page, action, *, in_counts):
    picture, counts = page.locator(".acontrario-picture"), page.locator(".acontrario-counts")
    source, text = picture.get_attribute("src"), counts.text_content()
    action()
    expect(picture).not_to_have_attribute("src", source)
    if in_counts:
        expect(counts).not_to_have_text(text)
    page.wait_for_function("document.querySelector('.acontrario-picture').naturalWidth > 100")


def drag(page, label, pixels, steps=1):
    handle(page, label).hover()
    box = handle(page, label).bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + pixels, box["y"] + box["height"] / 2, steps=steps)
    page.mouse.up()


# For each slider: how far to drag it, and whether that changes the counts or only the view.
VIEW = {"zoom": (12, False), "centre x, %": (-15, False), "centre y, %": (-15, False)}
SLIDERS = {
    "smooth_contours": {
        **{"log ε": (-20, True), "Q": (-14, True), "blur σ": (12, True), "noise σ": (8, True)},
        **{"scale": (8, True), "octaves": (70, True), "arcs within": (25, True), **VIEW},
    },
    "operator": {
        **{"points": (-12, True), "along it, %": (40, True), "width": (-60, True)},
        **{"curve": (12, True), "go to x, %": (12, True), "go to y, %": (-20, True)},
    },
    "good_continuations": {
        **{"level step": (15, True), "δ": (12, True), "log ε": (-15, True), "gamma": (-12, True)},
        **VIEW,
    },
    "scale_space": {
        **{"smoothing σ": (20, True), "δ": (20, True), "seed": (20, True)},
        "steps shown": (10, False),
    },
}


def test_lab_opens_on_the_index(page, address):
    page.goto(address(""))
    expect(page.locator(".jp-Notebook h1")).to_contain_text("acontrario")


@pytest.mark.parametrize("name", SLIDERS)
def test_sliders_and_uploads_change_the_picture(page, address, name):
    open_explorer(page, address, name)
    if folder := os.environ.get("SCREENSHOTS"):
        widget = page.locator(".jp-OutputArea-output", has=page.locator(".acontrario-picture"))
        widget.screenshot(path=Path(folder, f"{name}.png"))
    for label, (pixels, in_counts) in SLIDERS[name].items():
        see_change(page, lambda label=label, by=pixels: drag(page, label, by), in_counts=in_counts)
    if name == "scale_space":
        return

    def upload(file):
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Upload an image").click()
        chooser.value.set_files(file)

    upload({"name": "<i>notes.png", "mimeType": "image/png", "buffer": b"not a picture"})
    expect(page.locator(".acontrario-message")).to_contain_text("cannot read <i>notes.png")
    see_change(page, lambda: upload(DATA / "coins.png"), in_counts=True)
    expect(page.locator(".acontrario-listing")).to_contain_text("ac.read_image('coins.png')")
    expect(page.locator(".acontrario-message")).to_have_text("")
    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)


def test_a_drag_skips_stale_values_and_ends_on_the_last(page, address):
    open_explorer(page, address, "good_continuations")
    page.evaluate("""() => {
        window.frames_seen = 0
        const picture = document.querySelector('.acontrario-picture')
        new MutationObserver(() => window.frames_seen++).observe(picture, {attributeFilter: ['src']})
    }""")
    # Twenty-five values at once, far faster than any machine draws them.
    handle(page, "level step").evaluate("""handle => {
        for (let k = 0; k < 25; k++)
            handle.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowRight', bubbles: true}))
    }""")
    expect(page.locator(".acontrario-listing")).to_contain_text("step=30")
    assert 1 <= page.evaluate("window.frames_seen") <= 5
