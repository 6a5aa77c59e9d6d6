import pytest

from punchlist.system.masking import MaskedStream
from support.agents import agent, noted
from support.project import python_line

TOKEN = "ghp_secret_value"


@pytest.mark.parametrize("size", [1, 3, 7, 100])
def test_a_token_is_cut_out_however_the_output_is_split(monkeypatch, size):
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    passed, whole = [], f"ghp_{TOKEN} and {TOKEN}{TOKEN} ghp".encode()
    stream = MaskedStream(passed.append)
    for start in range(0, len(whole), size):
        stream.add(whole[start : start + size])
    stream.flush()
    assert b"".join(passed) == b"ghp_*** and ****** ghp"


def test_a_token_that_an_agent_or_a_check_prints_reaches_no_log_and_no_prompt(project):
    project.write("check.py", "import os; exit('Saw ' + os.environ['GITEA_TOKEN'])")
    prints = "print(os.environ['GITEA_TOKEN'])"
    granted = '[sandbox]\nenv = ["GITEA_TOKEN"]\n'
    project.configure(f"{granted}[checks]\nc = {python_line('check.py')}\n" + agent(project, "dev", prints))
    project.run("add", "a", "--check", "c")
    ended = project.run(
        "dispatch", "--agent", "dev", "--task-retries", "1", env={"GITEA_TOKEN": TOKEN}, code=1
    )
    assert "Saw ***" in noted(project, "start")[-1]["prompt"]
    stored = b"".join(path.read_bytes() for path in project.root.rglob("*") if path.is_file())
    assert TOKEN not in stored.decode(errors="replace") + ended.stdout + ended.stderr
