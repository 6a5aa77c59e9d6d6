import pytest

from support.project import Project


@pytest.fixture
def new_project():
    return Project


@pytest.fixture
def project(new_project, tmp_path):
    with new_project(tmp_path / "my project") as made:
        yield made
