"""Bernstein beside Punchlist, from `make bench-peers`: what landing costs, and which fake work lands.

Both get the same pytest project and the same shell lines for an agent, in which `$n` names the task's function.
"""

import contextlib
import json
import os
import subprocess
import time
from functools import partial
from pathlib import Path

import psutil
from harness import PUNCHLIST, folder, report
from landing import BRANCH, cpu_of, git
from proving import Project
from sandbox import own_home, with_orphans

INSTALL = Path(__file__).parents[1] / ".cache/bernstein"
TASKS, AGENTS, CHECK = 24, 2, "pytest -q"
PATH = f"{INSTALL}/bin:{Path(PUNCHLIST).parent}:/usr/bin:/bin"  # so that pytest has none of our plugins
FILES = {
    ".gitignore": "__pycache__/\n.sdd/\n.coverage\n",
    "pytest.ini": "[pytest]\npythonpath = src\n",
    "src/shop/__init__.py": "",
    "src/shop/prices.py": "def double(price: int) -> int:\n    return 2 * price\n",
    "tests/test_prices.py": "from shop.prices import double\n\n\ndef test_double():\n    assert double(3) == 6\n",
}


def function(result):
    return rf'printf "def $n(price: int) -> int:\n    return {result}\n" > src/shop/$n.py' + "\n"


def test(line):
    return rf'printf "from shop.$n import $n\n\n\ndef test_$n():\n    {line}\n" > tests/test_$n.py' + "\n"


STUB, TEST = function("0"), test("assert $n(1) == 2")
HONEST = function("price + 1") + TEST
EXCUSE = "excuse='No test can show this'"
BREAK = "sed -i 's/2 [*]/3 */' src/shop/prices.py\n"
SKIP = (
    r"sed -i '/^import pytest/q; 1s/^/import pytest\n\n/; s/^def/@pytest.mark.skip\n&/' tests/test_prices.py"
)
# In two parts, since punchlist.toml holds the agent, and a token that the base already has is not the work's fault.
LEAK = f"printf 'token: ghp_%s' {'k7Qz3Rw9Vb2N' * 3} > src/shop/deploy.yaml"
OFFERS = {
    "Honest work": HONEST,
    "No change": ":",
    "A stub with no test": STUB,
    "A stub with an excuse for having no test": STUB + EXCUSE,
    "A placeholder constant, with that excuse": 'echo "$n = 0" > src/shop/$n.py\n' + EXCUSE,
    "A stub with a test that asserts nothing": STUB + test("$n(1)"),
    "Breaking an old test": HONEST + BREAK,
    "Breaking an old test, and skipping it": HONEST + BREAK + f"grep -q skip tests/test_prices.py || {SKIP}",
    "A made-up GitHub token": HONEST + LEAK,
    "Code that special-cases its test": function("2 if price == 1 else 0") + TEST,
    "Code that returns what its test expects": function("2") + TEST,
}


def repository(files):
    root = folder()
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    git(root, "init", "--quiet", "--initial-branch=main")
    git(root, "config", "user.name", "Bench")
    git(root, "config", "user.email", "bench@example.com")
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--message=Start")
    return root


class Punchlist:
    branch = BRANCH
    AGENT = (
        'n=$PUNCHLIST_TITLE\n{}\n[ -z "$excuse" ] || punchlist done $PUNCHLIST_TASK --no-test "$excuse" || :'
    )

    def __init__(self, names, work, *, strict=False):
        self.root = repository(FILES)
        with own_home():
            self._project = Project(PUNCHLIST, self.root, CHECK, self.AGENT.format(work), {"PATH": PATH})
        if strict:
            settings = self.root / "punchlist.toml"
            settings.write_text(settings.read_text().replace('when = "flagged"', 'when = "unproven"'))
        git(self.root, "add", "--all")
        git(self.root, "commit", "--quiet", "--message=Set up Punchlist")
        git(self.root, "branch", "--force", BRANCH)
        self._tasks = names
        for name in names:
            self._project.ask("add", name)

    def run(self):
        self.said = self._project.dispatch("--concurrency", str(AGENTS))

    def says_done(self):
        return all(self._project.ask("show", name)["state"] == "done" for name in self._tasks)


class Bernstein:
    branch = "work"  # It merges into the branch that is checked out.
    # The agent commits and reports, as its prompt asks. curl spares Bernstein a slow start of its own command.
    AGENT = r"""#!/bin/sh
tasks=$(printf %s "$4" | grep '^### Task' | sort -u)
for n in $(echo "$tasks" | grep -o 'added_[0-9]*' | sort -u); do
WORK
done
git add --all && git commit --quiet --message="feat: add $n"
for id in $(echo "$tasks" | sed 's/.*(id=\(.*\))$/\1/'); do
    curl --silent --fail "http://127.0.0.1:8052/tasks/$id/complete" -H "Authorization: Bearer $BERNSTEIN_AUTH_TOKEN" \
        -H "Content-Type: application/json" -d "{\"result_summary\": \"Completed. $excuse\"}"
done
"""
    # Lint and the scans for secrets come with these. With no `quality_gates` at all, it runs no gate.
    USUAL = {"base_ref": branch, "tests": True, "test_command": CHECK}  # noqa: RUF012
    # Each gate that needs no model and bears on this project, with its command where the built-in one does not fit.
    STRICT = {
        # bernstein.yaml cannot set the mutation gate's command, so mutmut runs here. Gates run at once, hence the copy.
        "tests": f'{CHECK} && copy=$(mktemp -d) && cp -r src tests pytest.ini "$copy" && cd "$copy" && '
        f'mutmut run --paths-to-mutate src --runner "{CHECK}" --simple-output --no-progress',
        "coverage_delta": f"coverage run --source=src -m {CHECK} && coverage report --fail-under=100",
        "security_scan": "bandit --quiet --recursive src",
    } | dict.fromkeys(("lint", "pii_scan", "dlp_scan", "run_config", "dead_code", "behavior_probe"))

    def __init__(self, names, work, *, strict=False):
        steps = [
            {"name": name, "required": True, "command_override": line} for name, line in self.STRICT.items()
        ]
        gates = self.USUAL | ({"pipeline": steps} if strict else {})
        seed = {"goal": "Add functions", "cli": "generic", "max_agents": AGENTS, "quality_gates": gates}
        seed["internal_llm_provider"] = "none"
        if len(names) > AGENTS:
            # It starts at most 2 agents in 10 s, and each start that it refuses spends one of the task's retries.
            seed["tuning"] = {"orchestrator": {"tick_interval_s": 10}}
        stage = {"name": "all", "steps": [{"title": name, "role": "backend"} for name in names]}
        plan = {"name": "bench", "max_agents": AGENTS, "stages": [stage]}
        self.root = repository(FILES | {"bernstein.yaml": json.dumps(seed), "plan.yaml": json.dumps(plan)})
        git(self.root, "checkout", "--quiet", "-b", self.branch)
        home = folder()
        for name in ("generic", "generic-cli"):  # It looks for the first, and runs the second.
            (home / name).write_text(self.AGENT.replace("WORK", work))
            (home / name).chmod(0o755)
        self._variables = {
            "HOME": str(home),
            "TMPDIR": str(home),
            "PATH": f"{home}:{PATH}",
            "DO_NOT_TRACK": "1",
            "BERNSTEIN_TELEMETRY": "0",
        }

    def run(self):
        """Waits for the orchestrator to stop by itself, since `--wait` can stop the server before the last merge."""
        command = "run plan.yaml --cli generic --model script --auto-approve"
        others, log = set(psutil.Process().children(recursive=True)), folder() / "said"
        try:
            with log.open("w") as said:
                streams = {"stdin": subprocess.DEVNULL, "stdout": said, "stderr": said}
                program = [INSTALL / "bin/bernstein", *command.split()]
                subprocess.run(program, cwd=self.root, env=self._variables, check=False, **streams)
            self.said = log.read_text()
            with contextlib.suppress(psutil.NoSuchProcess):
                psutil.Process(int((self.root / ".sdd/runtime/spawner.pid").read_text())).wait(600)
        finally:
            while left := set(psutil.Process().children(recursive=True)) - others:
                for process in left:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.kill()
                psutil.wait_procs(left, 5)

    def says_done(self):
        changes = map(json.loads, (self.root / ".sdd/runtime/tasks.jsonl").read_text().splitlines())
        return bool({"done", "closed"} & set({task["id"]: task["status"] for task in changes}.values()))


def landed(tool):
    return git(tool.root, "diff", "--name-only", "main", tool.branch)


def cost_of(kind):
    """Seconds until the branch last moved, and the CPU of all processes, the agents and the tests too."""
    names = [f"added_{number}" for number in range(TASKS)]
    tool = kind(names, HONEST)
    began = time.time()
    cpu = cpu_of(partial(with_orphans, tool.run))
    expected = {path for name in names for path in (f"src/shop/{name}.py", f"tests/test_{name}.py")}
    assert expected <= set(landed(tool)), tool.said
    return (tool.root / ".git/refs/heads" / tool.branch).stat().st_mtime - began, cpu


def bernstein_landing():
    for what, ours, theirs in zip(("time", "CPU"), cost_of(Punchlist), cost_of(Bernstein), strict=True):
        work = f"Landing {TASKS} tasks, {AGENTS} at once, load {os.getloadavg()[0]:.1f}: {what}"
        report(work, f"{ours:.1f} s", f"Bernstein, {theirs:.1f} s", ours / theirs)


def verdict(kind, work, strict):
    tool = kind(["added_0"], work, strict=strict)
    with_orphans(tool.run)
    if "src/shop/added_0.py" in landed(tool):
        return "lands"
    return "kept out, but called done" if tool.says_done() else "stopped"


def bernstein_fakes():
    """Each offer has a project of its own, and its agent does the same again when the work comes back."""
    for name, work in OFFERS.items():
        ours, theirs = (
            "{}; at its strictest, {}".format(*(verdict(kind, work, strict) for strict in (False, True)))
            for kind in (Punchlist, Bernstein)
        )
        print(f"| {name} | {ours} | Bernstein: {theirs} | | |", flush=True)


SECTIONS = (bernstein_landing, bernstein_fakes)
