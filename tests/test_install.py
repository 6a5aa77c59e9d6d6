import shutil

import pytest

from support.installed import install, run
from support.project import REPOSITORY


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(source, tmp_path):
    python = install(tmp_path, source)
    shown = run(
        python, shutil.copytree(REPOSITORY / "examples", tmp_path / "examples") / "demo.py", cwd=tmp_path
    )
    assert "4 done, 1 to review" in shown
    assert "report.py (flags: old_tests_fail)" in shown
    assert "5 proofs: 5 checked" in shown
    assert "1 retry" in shown
    assert shown.count("(checked, ") >= 5
