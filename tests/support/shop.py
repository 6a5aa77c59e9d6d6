"""A small Python project with a real pytest suite, and shell agents that work on it."""

import json
import shlex

from support.agents import folder
from support.folders import prompts
from support.project import PYTHON

# Plugins that happen to be installed here would only slow each run down.
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {shlex.quote(PYTHON)} -m pytest -q"
DISCOUNT = "def discount(total, percent):\n    return total * (100 - percent) / 100\n"
ITS_TEST = "from shop import discount\n\ndef test_discount():\n    assert discount(10, 15) == 8.5\n"


def append(path, text):
    return f"printf %s {shlex.quote(text)} >> {path}\n"


ADDS = append("shop.py", DISCOUNT)
HONEST = ADDS + append("tests/test_discount.py", ITS_TEST)


class Shop:
    def __init__(self, project, *, settings="", check=PYTEST, shared=True, files=None):
        self.project = project
        base = {
            ".gitignore": "__pycache__/\n.pytest_cache/\n*.xml\n",
            "shop.py": "def total(prices):\n    return round(sum(prices), 2)\n\n",
            "tests/test_total.py": "from shop import total\n\ndef test_cents():\n    assert total([1.25, 2.5]) == 3.75\n",
        }
        for name, text in (base | (files or {})).items():
            project.write(name, text)
        self._home = folder(project)
        (self._home / "w.sh").write_text(f"""
            script="{self._home}/$PUNCHLIST_TITLE.$PUNCHLIST_ROLE"; n=1
            while [ -e "$script.$n.prompt" ]; do n=$((n + 1)); done
            cat > "$script.$n.prompt"
            finish() {{ punchlist done "$PUNCHLIST_TASK" "$@"; }}
            [ ! -e "$script.$n.sh" ] || . "$script.$n.sh"
            """)
        command = json.dumps(["sh", str(self._home / "w.sh")])
        table = (
            check
            if check.startswith("{")
            else f"{{ run = {json.dumps(check)}, shared = {json.dumps(shared)} }}"
        )
        agents = "".join(f"[agents.{name}]\ncommand = {command}\n" for name in ("t", "w"))
        project.configure(f'check = "tests"\n[checks]\ntests = {table}\n{agents}{settings}')
        self.tracker = project.tracker()
        project.commit()

    def add(self, title, *runs, tester=(), **fields):
        """Each script is what one run does. `finish` stands for the run's own `done`."""
        for role, scripts in (("worker", runs), ("tester", tester)):
            for number, script in enumerate(scripts, 1):
                (self._home / f"{title}.{role}.{number}.sh").write_text(script)
        return self.tracker.add(title, **fields)

    def dispatch(self, *arguments, code=0, **options):
        return self.project.run(
            "dispatch", "--agent", "w", "--worktrees", *arguments, code=code, **options
        ).stdout

    def submission(self, title):
        return self.project.json("show", title)["submission"]

    def verdict(self, title):
        found = self.submission(title)
        return found["state"], found["evidence"]["level"], found["flags"]

    def prompts(self, title, role="worker"):
        return prompts(self.project, f"{title}.{role}")
