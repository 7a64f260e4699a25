"""In JupyterLab, claims and plots open folded, and every slider changes its figure."""

import json
import os
import secrets
import shutil
import subprocess
import sys

import nbformat
import pytest
from playwright.sync_api import expect
from small_parameters import SMALL
from toy_notebooks import wait_until

from regret_dynamics.batch.notebooks import bundled, read, tags
from scripts.cells import is_folded

LIVE = [path for path in bundled() if any("live" in tags(cell) for cell in read(path).node.cells)]
RUN_MILLISECONDS = 300_000


@pytest.fixture
def lab(tmp_path):
    """The address and token of a JupyterLab on loopback, with settings of its own, that serves `tmp_path`."""
    home, token = tmp_path / ".jupyter", secrets.token_hex()
    # Draw every cell, not only those on the screen.
    settings = home / "lab/user-settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text(json.dumps({"windowingMode": "none"}))
    folders = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"], str(home))
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--LabApp.news_url=None"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    options += ["--LabApp.extension_manager=readonly"]
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options],
        cwd=tmp_path,
        env={**os.environ, **folders, "JUPYTER_TOKEN": token},
    )
    try:
        wait_until(lambda: list(home.glob("jpserver-*-open.html")))
        yield json.loads(next(home.glob("jpserver-*.json")).read_text())["url"], token
    finally:
        server.terminate()
        server.wait(timeout=60)


def open_in(lab, page, name):
    url, token = lab
    page.set_default_timeout(120_000)
    page.goto(f"{url}lab/tree/{name}?token={token}")
    page.get_by_text("| Idle").wait_for()


def test_claims_and_plots_open_folded_and_a_click_unfolds_them(lab, page, tmp_path, screenshots):
    (path,) = (path for path in bundled() if path.stem == "01_background")
    shutil.copy(path, tmp_path)
    open_in(lab, page, path.name)
    sources = [cell.source for cell in read(path).node.cells if is_folded(cell)]
    folds = page.locator(".jp-Notebook .jp-InputPlaceholder")
    expect(folds).to_have_text([source.splitlines()[0] for source in sources])
    folded_cells = page.locator(".jp-Cell").filter(has=page.locator(".jp-InputPlaceholder"))
    expect(folded_cells.locator(".cm-editor:visible")).to_have_count(0)
    expect(folded_cells.locator(".jp-OutputArea-output:visible")).to_have_count(len(sources))
    folds.first.evaluate("fold => fold.scrollIntoView()")
    page.screenshot(path=screenshots / "lab_folded.png")
    folds.first.locator(".jp-Placeholder-content").click()
    expect(folds).to_have_count(len(sources) - 1)


def test_some_notebook_has_live_controls():
    assert LIVE


@pytest.mark.parametrize("path", LIVE, ids=lambda path: path.stem)
def test_each_slider_changes_its_figure(lab, page, tmp_path, screenshots, path):
    notebook = read(path).node  # without outputs, so all that appears was computed now
    last = max(number for number, cell in enumerate(notebook.cells) if "live" in tags(cell))
    del notebook.cells[last + 1 :]  # nbval runs the rest
    (parameters,) = (cell for cell in notebook.cells if "parameters" in tags(cell))
    parameters.source += "".join(f"\n{name} = {value!r}" for name, value in SMALL[path.stem].items())
    nbformat.write(notebook, tmp_path / path.name)

    open_in(lab, page, path.name)
    expect(page.locator(".jp-InputPlaceholder")).to_have_count(sum(map(is_folded, notebook.cells)))
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    error = page.locator("[data-mime-type='application/vnd.jupyter.stderr']", has_text="Traceback")
    cells = page.locator(".jp-Notebook .jp-Cell")
    cells.nth(last).locator("img.widget-image").or_(error).first.wait_for(timeout=RUN_MILLISECONDS)
    assert error.all_inner_texts() == []

    for number in (number for number, cell in enumerate(notebook.cells) if "live" in tags(cell)):
        cell = cells.nth(number)
        picture, handles = cell.locator("img.widget-image"), cell.locator(".noUi-handle").all()
        assert handles
        for handle in handles:
            before, address = picture.screenshot(), picture.get_attribute("src")
            # Drag to the further end of the track.
            handle.hover()
            track, knob = handle.locator("../..").bounding_box(), handle.bounding_box()
            is_on_the_right = knob["x"] > track["x"] + track["width"] / 2
            page.mouse.down()
            page.mouse.move(track["x"] + (0 if is_on_the_right else track["width"]), knob["y"], steps=5)
            page.mouse.up()
            expect(picture).not_to_have_attribute("src", address, timeout=60_000)
            picture.evaluate("image => image.decode()")
            assert picture.screenshot() != before
        page.screenshot(path=screenshots / f"lab_{path.stem}_{number}.png")
