import pytest

from punchlist.config.settings import load
from punchlist.model.errors import InvalidInput
from support.project import PUNCHLIST

AGENTS = '[agents.script]\ncommand = ["x"]\n[agents.own]\npreset = "codex"\nstall_timeout = -1\n'


@pytest.mark.parametrize("preset", ["", "claude"])
def test_an_agent_that_prints_nothing_is_ended(run, preset):
    result = run("sleep 600", preset, stall_timeout=0.2)
    assert (result.stalled, result.limited, result.broken) == (True, None, None)
    assert result.failure.startswith("w printed nothing for 0.2 s")


def test_output_keeps_an_agent_going(run):
    assert run("for _ in $(seq 25); do echo; sleep 0.1; done", stall_timeout=2).failure is None


def test_an_agent_that_waits_for_a_check_has_not_stalled_until_the_check_ends(project, run, tmp_path):
    project.configure(f'[checks]\nslow = "touch {tmp_path}/began; sleep 1.5; touch {tmp_path}/ended"')
    project.run("add", "a", "--check", "slow")
    line = (
        f"'{PUNCHLIST}' -C '{project.root}' done a & until [ -e began ]; do echo; sleep 0.05; done; sleep 600"
    )
    assert run(line, stall_timeout=1).stalled
    assert (tmp_path / "ended").exists()


def stall_timeouts(project, text):
    project.configure(text)
    known = load(str(project.root))
    return [known.agent_named(name).stall_timeout or -1 for name in ("claude", "script", "own")]


def test_only_presets_have_a_stall_timeout_unless_the_settings_give_one(project):
    assert stall_timeouts(project, AGENTS) == [1200, -1, -1]
    assert stall_timeouts(project, f"{AGENTS}[dispatch]\nstall_timeout = 90") == [90, 90, -1]


@pytest.mark.parametrize("table", ["dispatch", "agents.claude"])
@pytest.mark.parametrize("value", ["0", "-2", '"long"', "true", "nan"])
def test_a_stall_timeout_that_is_no_time_is_refused(project, table, value):
    with pytest.raises(InvalidInput, match=f"{table}.stall_timeout must be"):
        stall_timeouts(project, f"[{table}]\nstall_timeout = {value}")
