"""Real VS Code (code-server in headless Chromium) with the built package. Only the model is scripted."""

import contextlib
import json
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
from pathlib import Path
from urllib.parse import quote

import psutil
import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect, sync_playwright

from support.project import PUNCHLIST, REPOSITORY, eventually
from support.scripted_model import ScriptedModel, steps

SERVER = REPOSITORY / ".cache/code-server/bin"
SHOTS = REPOSITORY / ".cache/screenshots"
expect.set_options(timeout=90_000)


@pytest.fixture(scope="session")
def _model():
    assert [name for _, name in socket.if_nameindex() if name.startswith("e")] == [], (
        "Use `make test-vscode`."
    )
    with ScriptedModel() as server:
        yield server


@pytest.fixture
def model(_model):
    _model.script, _model.asked = steps("Nothing to do."), []
    return _model


@contextlib.contextmanager
def code_server(home, model, *options):
    environment = {
        "HOME": str(home),
        "PATH": f"{SERVER}:{Path(sys.base_prefix, 'bin')}:/usr/bin:/bin",
        "SCRIPTED_MODEL": model.url,
        # With no network, a private copy of the engine borrows its dependencies.
        "PIP_NO_DEPS": "1",
        "PYTHONPATH": sysconfig.get_path("purelib"),
    }
    command = [SERVER / "code-server", "--extensions-dir", home / "extensions"]
    shutil.copytree(Path(__file__).with_name("stand-in"), home / "extensions/tests.stand-in-1.0.0")
    subprocess.run(
        [*command, "--install-extension", REPOSITORY / "dist/punchlist.vsix"], env=environment, check=True
    )
    quiet = ("--auth", "none", "--disable-telemetry", "--disable-update-check", "--bind-addr", "127.0.0.1:0")
    with (home / "log").open("w") as log:
        server = psutil.Popen([*command, *quiet, *options], env=environment, stdout=log, stderr=log)
    try:
        yield server, eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+", (home / "log").read_text()))[0]
    finally:
        for process in (*server.children(recursive=True), server):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.fixture(scope="session")
def trusting(tmp_path_factory, _model):
    with code_server(tmp_path_factory.mktemp("home"), _model, "--disable-workspace-trust") as running:
        yield running


@pytest.fixture
def wary(tmp_path_factory, _model):
    with code_server(tmp_path_factory.mktemp("home"), _model) as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), env={"HOME": "/tmp"})


class Editor:
    def __init__(self, page, project):
        self.page, self._project = page, project
        self.status = page.locator(".statusbar")
        self.input_box = page.locator(".quick-input-widget")
        self.side_bar = page.locator(".part.sidebar")
        self.toasts = page.locator(".notifications-toasts")
        self.text = page.locator(".editor-instance .view-lines")
        self.reply = page.locator(".interactive-response").last

    def configure(self, settings=None):
        self._project.write(
            ".vscode/settings.json", json.dumps({"punchlist.path": PUNCHLIST, **(settings or {})})
        )

    def open(self, server, settings=None, workspace=None):
        self._server, url = server
        self.configure(settings)
        self.page.goto(
            f"{url}/?{'workspace' if workspace else 'folder'}={quote(str(workspace or self._project.root))}"
        )
        return self

    def command(self, name):
        self.page.keyboard.press("F1")
        self.page.keyboard.type(name)
        self.page.locator(".quick-input-list .monaco-list-row", has_text=name).first.click()

    def notifications(self):
        """Open the list of them all, since VS Code shows no toast for the fourth in a second."""
        self.command("Notifications: Show Notifications")
        return self.page.locator(".notifications-center")

    def row(self, title):
        return self.side_bar.get_by_role("treeitem", name=re.compile(f"^{re.escape(title)}")).first

    def press(self, title, action, times=1):
        """A row's button shows only under the pointer, and the tree may be drawn anew in between."""

        def click():
            with contextlib.suppress(PlaywrightTimeout):
                self.row(title).hover(timeout=2_000)
                self.row(title).get_by_role("button", name=action).click(timeout=2_000, click_count=times)
                return True

        eventually(click, 90)

    def enter(self, asked, text):
        expect(self.input_box).to_be_visible()
        expect(self.input_box).to_contain_text(asked)
        self.input_box.locator("input[type=text]").fill(text)
        self.page.keyboard.press("Enter")

    def say(self, text):
        expect(self.page.locator(".interactive-input-part")).to_contain_text("Scripted")
        self.page.locator(".interactive-input-part .monaco-editor").click()
        self.page.keyboard.insert_text(text + " ")
        self.page.locator(".interactive-input-part .action-label.codicon-arrow-up:not(.disabled)").click()

    def photograph(self, name):
        self.page.screenshot(path=SHOTS / f"{name}.png")

    def engines(self):
        def is_ours(process):
            with contextlib.suppress(psutil.Error):
                return process.cmdline()[-1:] == ["bridge"] and process.cwd() == str(self._project.root)

        return list(filter(is_ours, self._server.children(recursive=True)))


@pytest.fixture
def editor(browser, project, model, request):
    page = browser.new_page(viewport={"width": 1400, "height": 850})
    page.set_default_timeout(90_000)
    yield (editor := Editor(page, project))
    editor.photograph(request.node.name[5:45])
    with contextlib.suppress(Exception):
        page.goto("about:blank")  # which ends its extension host
    page.close()
