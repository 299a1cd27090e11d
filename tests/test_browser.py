"""The explorers in real JupyterLab, driven through Chromium on the loopback address.

Set CHROMIUM to the browser's path if it is not `chromium` on PATH, and SCREENSHOTS to a folder to
keep a picture of each explorer.
"""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from playwright.sync_api import expect, sync_playwright

import acontrario as ac
from acontrario import lab
from acontrario.lab.places import DATA, NOTEBOOKS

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
    page, errors = browser.new_page(viewport={"width": 1024, "height": 768}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: errors.append(error.stack))
    yield page
    complaints = page.locator("[data-mime-type='application/vnd.jupyter.stderr']").all_inner_texts()
    page.close()
    assert not complaints
    assert not [stack for stack in errors if "blob:" in stack]  # our script comes from a blob


def part(page, name):
    return page.locator(f".acontrario-{name}")


def open_explorer(page, address, name):
    page.goto(address(f"lab/tree/explore/{name}.ipynb"))
    # Without a kernel, JupyterLab skips the cells. The toolbar says idle even then; the status bar does not.
    expect(page.get_by_role("contentinfo")).to_contain_text("(ipykernel) | Idle")
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu [data-command='runmenu:run-all']").click()
    expect(part(page, "counts")).to_contain_text(re.compile(r"\d"))
    bring_into_view(page)


def bring_into_view(page):
    expect(part(page, "picture")).to_have_attribute("data-frame", re.compile(r"\d"))
    part(page, "explorer").evaluate("element => element.scrollIntoView()")


def upload(page, file):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload an image").click()
    chooser.value.set_files(file)


def paste_the_code(page, check):
    """Run the explorer's code in a new cell, then `check`, a line that prints whether it agrees."""
    code = part(page, "listing").text_content()
    *lines, last = code.splitlines()
    page.locator(".jp-CodeCell .jp-InputPrompt").last.click()
    page.keyboard.press("b")
    expect(page.locator(".jp-Cell.jp-mod-active .jp-InputPrompt")).to_have_text("[ ]:")
    page.keyboard.press("Enter")
    expect(page.locator(".jp-Cell.jp-mod-active .cm-content")).to_be_focused()
    page.keyboard.insert_text("\n".join([*lines, f"pasted = {last}", check]))
    page.keyboard.press("Control+Enter")
    expect(page.locator(".jp-Cell.jp-mod-active .jp-OutputArea-output")).to_have_text("agrees")


def pointer_at(page, x, y):
    """The coordinates and the value that are shown for a place on the page."""
    page.mouse.move(0, 0)
    expect(part(page, "pointer")).to_have_text("")
    page.mouse.move(x, y)
    expect(part(page, "pointer")).to_contain_text(":")
    return [float(each) for each in re.findall(r"-?[\d.]+", part(page, "pointer").text_content())]


def test_lab_opens_on_the_index(page, address):
    page.goto(address(""))
    expect(page.locator(".jp-Notebook h1")).to_contain_text("acontrario")


@pytest.mark.parametrize("name", sorted(path.stem for path in NOTEBOOKS.glob("explore/*.ipynb")))
def test_an_explorer_fits_follows_a_slider_and_shows_code_that_runs(page, address, name):
    open_explorer(page, address, name)
    expect(page.locator(".jp-FileBrowser")).to_be_visible()
    for each in ("controls", "picture", "legend", "counts"):
        expect(part(page, each)).to_be_in_viewport(ratio=0.99)
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))

    code = part(page, "listing").text_content()
    page.locator(".noUi-handle").nth(1).press("ArrowRight")
    expect(part(page, "listing")).not_to_have_text(code)
    # The notebook's own names must be as they were. `Out` holds the explorer that it displayed.
    check = (
        "assert repr(pasted) == repr(next(iter(Out.values())).result); "
        "assert isinstance(globals().get('image', ''), str); print('agrees')"
    )
    paste_the_code(page, check)
    if name != "scale_space":
        bring_into_view(page)
        upload(
            page, {"name": "a'b.png", "mimeType": "", "buffer": (DATA / "horse.png").read_bytes()}
        )
        expect(part(page, "listing")).to_contain_text("a_b.png")
        paste_the_code(page, check)


def test_the_mouse_a_large_upload_and_a_download(page, address, tmp_path):
    open_explorer(page, address, "smooth_contours")
    camera, box = lab.load_image("camera"), part(page, "picture").bounding_box()
    x, y = round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 3)
    before = pointer_at(page, x, y)
    page.mouse.wheel(0, -3000)
    expect(part(page, "zoom")).to_have_text("× 128")
    column, row, value = pointer_at(page, x, y)
    assert [column, row] == pytest.approx(before[:2], abs=0.51)
    assert value == camera[round(row), round(column)]
    page.mouse.down()
    page.mouse.move(x - 128, y + 64, steps=4)
    page.mouse.up()
    assert pointer_at(page, x, y)[:2] == pytest.approx([column + 1, row - 0.5], abs=0.01)

    upload(page, {"name": "<i>notes.png", "mimeType": "", "buffer": b"not a picture"})
    expect(part(page, "message")).to_contain_text("<i>notes.png: cannot read")
    with (tmp_path / "huge.tif").open("wb") as file:
        file.truncate(101 << 20)
    upload(page, tmp_path / "huge.tif")
    expect(part(page, "message")).to_contain_text("over the limit")

    step = np.random.default_rng(0).normal(100, 3, (1200, 1200)) + 80 * (np.arange(1200) >= 600)
    tifffile.imwrite(tmp_path / "step.tif", step)
    assert (tmp_path / "step.tif").stat().st_size > 10 << 20
    upload(page, tmp_path / "step.tif")
    expect(part(page, "listing")).to_contain_text("step.tif")
    expect(part(page, "message")).to_have_text("")
    box = part(page, "picture").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.click(x, y)
    expect(part(page, "details")).to_contain_text("This smooth contour has NFA = 10-")
    page.mouse.click(x + 60, y)
    expect(part(page, "details")).to_contain_text("Not found")

    with page.expect_download() as download:
        page.get_by_label("Download").select_option("contours.npz")
    assert download.value.suggested_filename == "step-contours.npz"
    contours = ac.load(download.value.path())
    np.testing.assert_array_equal(contours.points, ac.smooth_contours(step).points)

    # Twenty values at once, far faster than any machine draws them: only the last need be drawn.
    frame = int(part(page, "picture").get_attribute("data-frame"))
    page.locator(".noUi-handle").first.evaluate("""handle => {
        for (let k = 0; k < 20; k++)
            handle.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowLeft', bubbles: true}))
    }""")
    expect(part(page, "listing")).to_contain_text("epsilon=1e-10")
    assert int(part(page, "picture").get_attribute("data-frame")) - frame <= 8
