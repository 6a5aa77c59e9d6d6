import runpy

import pytest

from support.project import REPOSITORY

FILES = runpy.run_path(str(REPOSITORY / "scripts/generate.py"))["FILES"]


@pytest.mark.parametrize("name", FILES)
def test_a_generated_file_matches_the_declarations(name):
    assert (REPOSITORY / name).read_text(encoding="utf-8") == FILES[name](), "Run `make generate`."
