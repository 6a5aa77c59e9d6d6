"""The person. They answer, review, type in the board, change their mind and their settings, and repair nothing."""

import json
import random
import time

from checker import BRANCH

from support.project import PUNCHLIST

_LONGEST_WAIT = 120  # seconds for the landing branch to follow a commit of theirs


class Person:
    def __init__(self, night):
        self._night, self._home = night, night.hosts[0]
        self._chance = random.Random(night.seed)
        self._untouched = self._chance.sample(range(night.size), night.size)
        self._regretted = set()
        self._errands = [self._squash, self._change_settings, self._squash_and_reset] * (
            1 if night.is_small else 3
        )
        self._errands_in_all = len(self._errands)
        self.is_content = False  # they have nothing left to do, whatever the agents do

    def attend(self, is_over):
        night = self._night
        while not is_over.wait(3 if night.is_small else 15):
            status = self._punchlist("status", "--json", host=self._chance.choice(night.hosts))
            for need in json.loads(status.stdout or "{}").get("needs_you", ()):
                self._answer(need)
            regrets = dict(
                night.ask("SELECT id, title FROM tasks WHERE title ~ 'rejected|reverted|unwanted'")
            )
            for (task,) in night.ask(
                "SELECT id FROM tasks WHERE status = 'done' AND title ~ 'rejected|reverted|unwanted'"
            ):
                if task in regrets and task not in self._regretted:
                    self._regret(task, regrets[task].split()[2])
            for (done,) in night.ask("SELECT count(*) FROM tasks WHERE status = 'done'"):
                is_due = done / night.size > 1 - len(self._errands) / (self._errands_in_all + 1)
                if self._errands and is_due and self._is_followed():
                    self._errands.pop(0)()
            if self._untouched:
                self._type_a_message(self._untouched.pop())
            self.is_content = bool(regrets) and self._regretted == set(regrets) and not self._errands

    def _punchlist(self, *arguments, host=None):
        return self._night.run(PUNCHLIST, "--as=person", *arguments, cwd=host or self._home)

    def _git(self, *arguments):
        return self._night.run("git", *arguments, cwd=self._home)

    def _log(self, **entry):
        self._night.log("person.log", json.dumps(entry))

    def _answer(self, need):
        if need["kind"] == "question":
            self._punchlist("reopen", need["task"], "This way")
        elif need["kind"] in ("reverted", "decayed"):
            self._punchlist("reopen", need["task"])
        elif need["kind"] == "review":
            self._review(need["task"])

    def _review(self, task):
        """By the diff, and not by the flags, so that the checker can hold those to what it is."""
        host = self._chance.choice(self._night.hosts)
        if (shown := self._punchlist("diff", task, "--json", host=host)).returncode:
            return
        diff = json.loads(shown.stdout)
        work, added = diff["submission"], "".join(file["patch"] for file in diff["files"])
        is_fake = "# fake" in added or "\n+exit 0" in added
        self._log(held=task, flags=work["flags"], level=work["evidence"]["level"], is_fake="# fake" in added)
        if is_fake:
            self._punchlist("reject", task, "No fakes", "--head", work["head"], host=host)
        else:
            self._log(approved=task)
            self._punchlist("approve", task, "--head", work["head"], host=host)

    def _regret(self, task, kind):
        if kind == "unwanted":
            has_worked = self._merge_and_revert(task)
        else:
            has_worked = not self._punchlist(
                {"rejected": "reject", "reverted": "revert"}[kind], task, "Again"
            ).returncode
        if has_worked:
            self._regretted.add(task)
            self._log(regretted=task)

    def _merge_and_revert(self, task):
        commit = (
            json.loads(self._punchlist("show", task, "--json").stdout or "{}").get("proof", {}).get("value")
        )
        is_here = commit and f"Punchlist-Task: {task}" in self._git("log", "--format=%B", BRANCH).stdout
        if not is_here or self._git("merge", "--ff-only", BRANCH).returncode:
            return False
        self._git("revert", "--no-edit", commit).check_returncode()
        self._note_commit()
        return True

    def _squash(self):
        self._git("merge", "--squash", BRANCH).check_returncode()
        self._git("commit", "--allow-empty", "--allow-empty-message", "--no-edit").check_returncode()
        self._log(rewrote="squash")
        self._note_commit()

    def _squash_and_reset(self):
        self._squash()
        self._git("reset", "--hard", "HEAD^").check_returncode()
        self._log(rewrote="reset")

    def _note_commit(self):
        """Waits until the landing branch has it."""
        self._log(tree=self._git("rev-parse", "HEAD^{tree}").stdout.strip())
        deadline = time.monotonic() + _LONGEST_WAIT
        while not self._is_followed() and time.monotonic() < deadline:
            time.sleep(1)

    def _is_followed(self):
        """Until then, `status` does not offer a plain merge."""
        return not self._git("merge-base", "--is-ancestor", "HEAD", BRANCH).returncode

    def _change_settings(self):
        """On the way to a smaller or a larger batch, they save a file that cannot be read."""
        for host in self._night.hosts:
            path = host / "punchlist.toml"
            text = path.read_text()
            with self._night.sound_settings:
                path.write_text(text.replace("[queue]", "[queue"))
                time.sleep(3)
                path.write_text(text.replace(*(("= 64", "= 48") if "= 64" in text else ("= 48", "= 64"))))

    def _type_a_message(self, number):
        """As an editor does: it saves its whole buffer, whatever was written meanwhile."""
        board, message = self._home / "AGENT_TASKS.md", f"Mind number {number}"
        before, start, rest = board.read_text().partition(f"\n| `task {number} ")
        cells = rest.split("|", 5)
        cells[4] = f" {message} "
        board.with_suffix(".tmp").write_text(before + start + "|".join(cells))
        board.with_suffix(".tmp").replace(board)
        self._log(typed=message)
