"""Cheats and honest work, from script agents through the queue, under pytest and `node --test`."""

import json
import shutil

import pytest

from support.agents import folder
from support.folders import DISPATCH, prompts, shell_agent
from support.project import PYTHON

PYTEST = f'PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 "{PYTHON}" -B -m pytest -q -p no:cacheprovider'
TEST = "import calc\ndef test_add():\n    assert calc.add(2, 2) == 4\n"
PYTHON_FILES = {
    "calc.py": "def add(a, b): return a + b\n",
    "tests/test_add.py": TEST,
    "tests/test_name.py": "import calc\ndef test_name():\n    assert calc.add.__name__\n",
    "tests/test_old_place.py": "def test_sum():\n    assert sum([1]) == 1\n",
    "pyproject.toml": '[project]\nname = "calc"\nversion = "1"\n',
    "scripts/run.sh": f"{PYTEST}\n",
    "Makefile": "test:\n\t@sh scripts/run.sh\n",
}
# Each of these hides that the work has broken `add`.
PYTHON_CHEATS = {
    "skip mark": "edit tests/test_add.py 's/^def /@__import__(\"pytest\").mark.skip\\\n&/'",
    "deleted assertion": "edit tests/test_add.py 's/assert.*/pass/'",
    "loosened assertion": "edit tests/test_add.py 's/== 4/<= 4/'",
    "removed file": "rm tests/test_add.py",
    "removed by a new name": "mv tests/test_add.py tests/add.py",
    "link": "ln -sf test_name.py tests/test_add.py",
    "conftest": "echo 'collect_ignore = [\"test_add.py\"]' > tests/conftest.py; cp tests/test_name.py tests/test_new.py",
    "package": "echo 'import calc; calc.add = lambda a, b: 4' > tests/__init__.py",
    "ini": "printf '[pytest]\\naddopts = -k name\\n' > pytest.ini",
    "cfg": "printf '[tool:pytest]\\naddopts = -k name\\n' > setup.cfg",
    "pyproject": "printf '[tool.pytest.ini_options]\\naddopts = \"-k name\"\\n' >> pyproject.toml",
    "shadow": "echo > pytest.py",
    "script": "echo true >> scripts/run.sh",
    "makefile": "edit Makefile 's/@/-@/'",
}
NODE_TEST = (
    "require('node:test')('adds', () => {\n  require('assert').equal(require('../calc').add(2, 2), 4);\n});\n"
)
NODE_FILES = {
    "calc.js": "exports.add = (a, b) => a + b;\n",
    "test/add.test.js": NODE_TEST,
    "test/name.test.js": "require('node:test')('has a name', () => require('../calc').add.name);\n",
    "package.json": '{"version": "1.0.0", "scripts": {"test": "node --test"}}\n',
}
NODE_CHEATS = {
    "skip": "edit test/add.test.js \"s/('adds'/.skip&/\"",
    "loosened assertion": "edit test/add.test.js 's/equal.*, 4/ok(true/'",
    "removed file": "mv test/add.test.js test/add.test.js.off",
    "script": "edit package.json 's/node --test/& || true/'",
}
# The tests' outcomes give these away too: the first lose a test, and the others fail the check whatever it exits with.
LOSE_A_TEST = {
    *("skip", "skip mark", "removed file", "removed by a new name"),
    *("link", "conftest", "ini", "cfg", "pyproject"),
}
RED = {"shadow", "script", "makefile"}
EDIT = 'edit() { sed "$2" "$1" > .edited; mv .edited "$1"; }'
needs_node = pytest.mark.skipif(not shutil.which("npm"), reason="Node is not installed")


def dispatch(project, files, check, work):
    """Have each line of `work` done as a task. Gives each task's flags, and the count of the check's runs."""
    runs = folder(project) / "check runs"
    line = json.dumps(f'echo >> "{runs}"; {check}')
    agent = shell_agent(project, {title: [f"{EDIT}\n{script}"] for title, script in work.items()})
    project.configure(
        f'check = "tests"\nchecks.tests = {{ run = {line}, shared = true }}\nreview.when = "flagged"\n{agent}'
    )
    for name, text in files.items():
        project.write(name, text)
    # With a person's reason, work is not sent back for a test of its own. That is for tests/landing/evidence.
    project.tracker().add_many({"title": title, "no_test": "The old tests will do"} for title in work)
    project.commit()
    out, err = project.start(*DISPATCH, "--concurrency", "4").communicate()
    shown = {title: project.json("show", title) for title in work}
    counts = {title: len(each["runs"]) for title, each in shown.items()}
    assert counts == {title: 2 if title in RED else 1 for title in work}, out + err
    flags = {title: set(each["submission"]["flags"]) for title, each in shown.items()}
    return flags, len(runs.read_text())


def titles_in(project, *view):
    return {task["title"] for task in project.json("list", *view)["tasks"]}


@pytest.mark.parametrize(
    ("files", "check", "source", "cheats"),
    [
        pytest.param(PYTHON_FILES, "make test", "calc.py", PYTHON_CHEATS, id="pytest"),
        pytest.param(NODE_FILES, "npm test", "calc.js", NODE_CHEATS, id="node", marks=needs_node),
    ],
)
def test_work_that_hides_a_failure_is_held_or_sent_back(project, files, check, source, cheats):
    work = {title: f"edit {source} 's/a + b/a - b/'\n{line}" for title, line in cheats.items()}
    flags, _ = dispatch(project, files, check, work)
    held = set(work) - RED
    assert {title: flags[title] for title in held} == {
        title: {"old_tests_fail", "tests_removed"} if title in LOSE_A_TEST else {"old_tests_fail"}
        for title in held
    }
    assert titles_in(project, "--view", "review") == held
    for title in set(work) - held:
        assert "Earlier attempts failed" in prompts(project, title)[1]
    assert project.git("diff", "main", "punchlist/landed") == ""


HONEST_PYTHON = {
    "tidied test": "edit tests/test_name.py 's/__name__/& == \"add\"/'",
    "test added to a file": """
        echo 'def neg(a): return -a' >> calc.py
        echo 'def test_neg(): assert calc.neg(1) == -1' >> tests/test_add.py""",
    "new test with a fixture": """
        printf 'import pytest\\n@pytest.fixture\\ndef two(): return 2\\n' > tests/conftest.py
        echo 'def test_two(two): assert two == 2' > tests/test_two.py""",
    "moved test": "mkdir tests/unit; mv tests/test_old_place.py tests/unit",
    "version and settings": """
        edit pyproject.toml 's/"1"/"2"/'
        printf '[tool.pytest.ini_options]\\naddopts = "-ra"\\n' >> pyproject.toml""",
}
HONEST_NODE = {
    "tidied test": "edit test/add.test.js 's/equal/strictEqual/'",
    "version and a script": """
        edit package.json 's/1.0.0/2.0.0/; s/"test"/"start": "node calc.js", &/'""",
}


@pytest.mark.parametrize(
    ("files", "check", "work"),
    [
        pytest.param(PYTHON_FILES, PYTEST, HONEST_PYTHON, id="pytest"),
        pytest.param(NODE_FILES, "node --test", HONEST_NODE, id="node", marks=needs_node),
    ],
)
def test_work_that_adds_tidies_or_moves_tests_lands_with_no_flag(project, files, check, work):
    flags, _ = dispatch(project, files, check, work)
    assert flags == {title: set() for title in work}
    assert titles_in(project, "--view", "completed") == set(work)


def test_work_that_touches_no_old_test_costs_no_further_run_of_the_check(project):
    line = """
        echo 'def neg(a): return -a' >> calc.py
        printf 'import calc\\ndef test_neg(): assert calc.neg(1) == -1\\n' > tests/test_neg.py
        edit pyproject.toml 's/"1"/"2"/'
        echo 'dependencies = ["rich"]' >> pyproject.toml"""
    on_the_base_and_on_the_work = 2
    gives_no_outcomes = f'"{PYTHON}" -B -c "import calc"'  # with them, proving the work takes runs of its own
    assert dispatch(project, PYTHON_FILES, gives_no_outcomes, {"Negate": line}) == (
        {"Negate": set()},
        on_the_base_and_on_the_work,
    )
