import functools
import os
import shutil
import subprocess

import pytest
from upgrade import history
from upgrade.stores import Site

from support.released import Release


@pytest.fixture(autouse=True)
def _own_clones(tmp_path, monkeypatch):
    """A project that is put back as it was keeps its store's id, and would find an earlier test's clones."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return Release(tmp_path_factory.mktemp("release"))


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.param


@pytest.fixture(scope="session")
def new_site(request, tmp_path_factory):
    def make(database):
        server = request.getfixturevalue("postgres") if database == "postgres" else None
        return Site(tmp_path_factory.mktemp(database), server)

    return make


@pytest.fixture(scope="session")
def _histories(release, new_site):
    @functools.cache
    def make(database):
        site = new_site(database)
        with site.open() as project:
            answers = history.make(release.on(project))
        site.save()
        return site, answers

    return make


@pytest.fixture
def worked(_histories, database):
    """The project of `history.make`, which no later version has opened. It has a `store` and the `answers`."""
    site, answers = _histories(database)
    site.restore()
    with site.open() as project:
        project.store, project.answers = site.store, answers
        yield project


@pytest.fixture
def fresh(new_site, database):
    """An empty project, with its `store`."""
    site = new_site(database)
    with site.open() as project:
        project.store = site.store
        yield project


@pytest.fixture(scope="session")
def private_mounts():
    """The start of a command line that runs a shell script whose mounts only it can see."""
    isolated = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"], check=False).returncode:
        pytest.skip("mount namespaces are not available")
    return [*isolated, "sh", "-c"]
