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
    assert "3 done (3 proven), 1 to review" in shown
    assert "it adds only a stub, render in report.py" in shown
    assert "2 retries" in shown
    assert "4 proofs: 4 checked" in shown
    assert shown.count("(checked, proven)") == 4
