"""A folder whose conftest imports these fixtures runs each of its tests on both databases."""

import pytest

from .project import Project


@pytest.fixture(params=["sqlite", "postgres"])
def new_project(request):
    return Project if request.param == "sqlite" else request.getfixturevalue("postgres").new_project


@pytest.fixture
def project(new_project, tmp_path):
    with new_project(tmp_path / "my project") as made:
        yield made
