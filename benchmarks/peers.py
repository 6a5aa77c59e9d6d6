"""The peers, from `make bench-peers`: in a home of their own, with an empty environment and telemetry off."""

import json
import logging
import shutil
import subprocess
from pathlib import Path

from harness import folder, free_tasks, graph, running, seconds, served

INSTALL = Path(__file__).parents[1] / ".cache/peers"
UPDATES = 21
# Task Master announces on stdout that telemetry is off, and the client would log that as a bad message.
logging.getLogger("mcp.client.stdio").disabled = True


class Peer:
    def __init__(self, size):
        self.root, self.free = folder(), free_tasks(size)
        path = f"{INSTALL}/node_modules/.bin:{INSTALL}/hermes/bin:{Path(shutil.which('node')).parent}:/usr/bin:/bin"
        environment = {
            "HOME": str(folder()),
            "PATH": path,
            "DO_NOT_TRACK": "1",
            "TASKMASTER_SKIP_AUTO_UPDATE": "1",
        }
        self.options = {"cwd": self.root, "env": environment}
        subprocess.run(["git", "init", "-q"], check=True, **self.options)
        self.load(graph(size))

    def claim(self):
        return seconds(running(*self.claiming(next(self.free)), stderr=subprocess.DEVNULL, **self.options))

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)


class Hermes(Peer):
    name = "Hermes Kanban"

    def python(self, source, *arguments):
        start = "import json, sys, time; from hermes_cli import kanban_db as db; link = db.connect()\n"
        command = [INSTALL / "hermes/bin/python", "-c", start + source, *arguments]
        return json.loads(subprocess.check_output(command, **self.options))

    def load(self, blockers):
        self.write("graph.json", json.dumps(list(blockers.items())))
        self.ids = self.python(
            "ids = [None]\n"
            "for n, b in json.load(open('graph.json')):\n"
            "    ids.append(db.create_task(link, title=f'task {n}', parents=[ids[b]] if b else []))\n"
            "print(json.dumps(ids))"
        )

    def claiming(self, number):
        return "hermes", "kanban", "claim", self.ids[number]

    def cycles_a_second(self):
        """It is handed the ids, and so is spared looking for the next task."""
        return self.python(
            "began = time.perf_counter()\n"
            "for task in sys.argv[1:]: assert db.claim_task(link, task) and db.complete_task(link, task)\n"
            "print(len(sys.argv[1:]) / (time.perf_counter() - began))",
            *(self.ids[next(self.free)] for _ in range(40)),
        )


class Backlog(Peer):
    name = "Backlog.md"

    def load(self, blockers):
        self.write(
            "backlog/config.yml", 'project_name: "bench"\nremote_operations: false\ntask_prefix: "task"\n'
        )
        for number, blocker in blockers.items():
            front = f"id: TASK-{number}\ntitle: task {number}\nstatus: To Do\ncreated_date: '2026-01-01'"
            self.write(
                f"backlog/tasks/task-{number} - task-{number}.md",
                f"---\n{front}\ndependencies: [{f'TASK-{blocker}' if blocker else ''}]\n---\n",
            )

    def claiming(self, number):
        return "backlog", "task", "edit", str(number), "-s", "In Progress", "-a", "@bench", "--plain"

    def served(self):
        calls = [
            ("task_edit", {"id": f"TASK-{next(self.free)}", "status": "In Progress"}) for _ in range(UPDATES)
        ]
        return served([INSTALL / "node_modules/.bin/backlog", "mcp", "start"], calls, **self.options)


class TaskMaster(Peer):
    name = "Task Master"

    def load(self, blockers):
        fields = {
            "description": "d",
            "details": "",
            "status": "pending",
            "priority": "medium",
            "subtasks": [],
        }
        tasks = [
            {"id": n, "title": f"task {n}", "dependencies": [b] if b else [], **fields}
            for n, b in blockers.items()
        ]
        self.write(".taskmaster/tasks/tasks.json", json.dumps({"master": {"tasks": tasks, "metadata": {}}}))
        self.write(".taskmaster/config.json", json.dumps({"global": {"anonymousTelemetry": False}}))

    def claiming(self, number):
        return "task-master", "set-status", f"--id={number}", "--status=in-progress"

    def served(self):
        change = {"status": "in-progress", "projectRoot": str(self.root)}
        calls = [("set_task_status", {"id": str(next(self.free)), **change}) for _ in range(UPDATES)]
        return served([INSTALL / "node_modules/.bin/task-master-ai"], calls, **self.options)
