"""What is sent to GitHub, and what the stub answers for it, against GitHub's published OpenAPI description."""

import json
import re
from urllib.parse import parse_qs

import jsonschema

from support import github_stub
from support.agents import agent
from support.project import REPOSITORY

DESCRIPTION = REPOSITORY / ".cache/openapi/api.github.com.json"
ME = {"login": "me", "type": "User"}
AT = "2026-01-01T00:00:00Z"
ISSUE = {
    "number": 5,
    "title": "a",
    "body": "Do it",
    "user": ME,
    "labels": [{"name": "punchlist"}],
    "comments": 1,
}
COMMENT = {"id": 7, "user": ME, "body": "And this", "created_at": AT}


class Description:
    def __init__(self):
        self._whole = json.loads(DESCRIPTION.read_bytes())

    def resolved(self, part):
        while "$ref" in part:
            _, *keys = part["$ref"].split("/")
            part = self._whole[keys[0]][keys[1]][keys[2]]
        return part

    def operation(self, method, path):
        (found,) = [
            operations[method.lower()]
            for template, operations in self._whole["paths"].items()
            if re.fullmatch(
                re.sub(r"\{\w*number\}", r"\\d+", re.sub(r"\{(?!\w*number)\w+\}", "[^/]+", template)), path
            )
        ]
        return found

    def has(self, schema, value):
        """Whether each field of the value is described, with its type. The stub leaves out those that nobody reads."""
        schema = self.resolved(schema)
        if choices := schema.get("oneOf") or schema.get("anyOf"):
            return any(self.has(each, value) for each in choices)
        if isinstance(value, dict):
            fields = schema.get("properties", {})
            return all(name in fields and self.has(fields[name], each) for name, each in value.items())
        if isinstance(value, list):
            return all(self.has(schema["items"], each) for each in value)
        return jsonschema.Draft7Validator(
            {key: schema[key] for key in ("type", "enum") if key in schema}
        ).is_valid(value)


def test_every_request_and_reply_of_a_stack_with_feedback_is_described(project, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "dummy")
    with github_stub.serving() as stub:
        project.configure(
            f'[forge]\nkind = "github"\nurl = "{stub.url}"\nrepo = "o/r"\n'
            + agent(project, "dev", "Path('a.txt').touch()")
        )
        project.commit()
        project.git("clone", "-q", "--bare", ".", "../remote.git")
        project.git("remote", "add", "origin", project.root.parent / "remote.git")
        pull = {
            "number": 1,
            "html_url": "https://example.invalid/1",
            "state": "open",
            "merged": False,
            "body": "",
        }
        pull |= {"head": {"sha": "abc", "ref": "b", "repo": {"full_name": "o/r"}}, "base": {"ref": "other"}}
        answers = {
            "": {"full_name": "o/r", "default_branch": "main", "fork": False},
            "/issues": [ISSUE],
            "/issues/5/comments": [COMMENT],
            "/issues/5/events": [{"event": "labeled", "actor": ME, "created_at": AT}],
            "/collaborators/me/permission": {"permission": "admin", "role_name": "admin"},
            "/pulls": [],
            "POST /pulls": pull,
            "/pulls/1": pull,
            "/commits/abc/status": {"statuses": [{"context": "lint", "state": "failure"}]},
            "/commits/abc/check-runs": {
                "check_runs": [{"id": 3, "name": "tests", "conclusion": "cancelled"}]
            },
            "/pulls/1/reviews": [
                {"id": 4, "state": "COMMENTED", "user": ME, "body": "See below", "submitted_at": AT}
            ],
            "/pulls/1/comments": [{"pull_request_review_id": 4, "path": "a.txt", "line": 1, "body": "Here"}],
            "/issues/1/comments": [COMMENT | {"id": 8}],
        }
        stub.answers = {path: [(200, {}, document)] for path, document in answers.items()}
        project.run("sync")
        project.run("dispatch", "--agent", "dev", "--worktrees")
        project.run("pr", "--each", "--draft")
        project.run("sync")

    description = Description()
    assert {method for method, *_ in stub.exchanges} == {"GET", "POST", "PATCH"}
    assert {
        path.partition("?")[0].removeprefix("/repos/o/r") for _, path, *_ in stub.exchanges
    } == answers.keys() - {"POST /pulls"}
    for method, whole, sent, reply in stub.exchanges:
        path, _, query = whole.partition("?")
        operation = description.operation(method, path)
        assert set(parse_qs(query)) <= {
            description.resolved(each)["name"] for each in operation["parameters"]
        }, whole
        if sent:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            assert description.has(schema, sent) and set(schema.get("required", ())) <= set(sent), (
                whole,
                sent,
            )
        success = description.resolved(operation["responses"]["201" if method == "POST" else "200"])
        assert description.has(success["content"]["application/json"]["schema"], reply), (whole, reply)
