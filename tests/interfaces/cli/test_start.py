import pytest

# In place of the command, it drops 5,000 reference cycles, and says whether the first is gone.
CYCLES = """
    import weakref
    from punchlist.interfaces.cli import main, start

    class Cycle:
        def __init__(self):
            self.own = self

    def command(**_):
        first = weakref.ref(Cycle())
        for _ in range(5_000):
            Cycle()
        return int(first() is not None)

    main.main = command
    start.run()
"""


@pytest.mark.parametrize("command", ["dispatch", "mcp", "web"])
def test_a_command_that_runs_all_night_collects_its_garbage(project, command):
    assert project.script(CYCLES, command).wait() == 0
