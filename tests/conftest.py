import os

import pytest
from hypothesis import HealthCheck, settings

from support import transactions
from support.postgres import Server
from support.project import Project

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _own_environment(tmp_path_factory):
    """No test depends on the variables or the git settings of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("PUNCHLIST_", "GIT_"))]:
            patch.delenv(name)
        patch.delenv(
            "PYTHONDONTWRITEBYTECODE", raising=False
        )  # or each command would compile Punchlist again
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv(
            "PUNCHLIST_SANDBOX", "off"
        )  # most scripted agents report through files; tests/sandbox turns it on
        yield


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "my project") as made:
        yield made


@pytest.fixture
def tracker(project):
    return project.tracker()


@pytest.fixture(scope="session")
def postgres():
    with Server() as server:
        yield server


@pytest.fixture(autouse=True)
def _no_process_inside_a_transaction():
    yield
    assert not transactions.take_offences(), "A process was started inside a transaction."
