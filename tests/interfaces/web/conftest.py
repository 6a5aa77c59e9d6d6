"""The web app of the built wheel, in Chromium. The agents are scripts."""

import json
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from support.installed import install, run
from support.project import REPOSITORY, Project

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    return install(tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), env={"HOME": "/tmp"})


@pytest.fixture(scope="session")
def _night(tmp_path_factory, python):
    root = tmp_path_factory.mktemp("night") / "shop"
    make = "import busy_project, pathlib, sys; busy_project.make(pathlib.Path(sys.argv[1]))"
    run(python, "-B", "-c", make, root, cwd=REPOSITORY / "examples")
    return root


@pytest.fixture
def shop(_night, tmp_path):
    """The project of `make demo-web`, after its night."""
    with Project(
        shutil.copytree(_night, tmp_path / "shop", ignore=shutil.ignore_patterns("worktrees"))
    ) as made:
        yield made


@pytest.fixture
def serve(python):
    def serve(project, *options):
        server = project.spawn(python, "-m", "punchlist", "web", "--no-open", "--json", *options)
        return server, json.loads(server.stdout.readline())["url"]

    return serve


@pytest.fixture
def visit(browser, serve):
    """Opens a project's page. No page may raise an error, break its policy or ask another host."""
    contexts, faults = [], []

    def visit(project, path="/", **options):
        server, url = serve(project)
        origin = f"http://{urlsplit(url).netloc}"
        contexts.append(browser.new_context(base_url=origin, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda asked: asked.url.startswith(origin) or faults.append(asked.url))
        page.goto(url)
        page.goto(path)
        page.server = server
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
