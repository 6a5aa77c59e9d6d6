import json
import threading

import pytest

from punchlist.agents.runner import Invocation
from punchlist.agents.subprocess_runner import SubprocessRunner
from punchlist.config.schema import Agent
from punchlist.execution.executor import Host
from support.project import PYTHON


@pytest.fixture
def run(tmp_path):
    """Run a shell line as an agent."""

    def run(line, preset="", emit=lambda _: None, **settings):
        agent = Agent("w", preset, ("sh", "-c", line), **{"timeout": 60} | settings)
        invocation = Invocation(agent, "", Host(str(tmp_path)), {"PYTHON": PYTHON})
        return SubprocessRunner().run(invocation, emit, threading.Event())

    return run


@pytest.fixture
def replay(run, tmp_path):
    """Run an agent that prints these events and log lines."""

    def replay(preset, *lines, then="exit 1", **settings):
        text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
        (tmp_path / "printed").write_text(text, encoding="utf-8")
        return run(f"cat printed; {then}", preset, **settings)

    return replay
