"""A throwaway Gitea, and an emulator of GitHub's API. `make test-forge` installs both."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import httpx2

from support.project import REPOSITORY, eventually

PROGRAMS = REPOSITORY / ".cache/forge"
USERS = ("owner", "writer", "outsider")
_GITEA_SETTINGS = """
WORK_PATH = {folder}
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = 5
"""


class Server:
    def __init__(self, api, tokens):
        self.api = api
        self.tokens = tokens
        self._http = httpx2.Client(timeout=60, trust_env=False)

    def request(self, user, method, path, document=None):
        headers = {"Authorization": f"Bearer {self.tokens[user]}"}
        return self._http.request(method, self.api + path, json=document, headers=headers)

    def call(self, user, method, path, document=None):
        response = self.request(user, method, path, document)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def is_up(self):
        with contextlib.suppress(httpx2.TransportError):
            return self.request("owner", "GET", "/user").is_success
        return False


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextlib.contextmanager
def _running(server, command, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        try:
            eventually(server.is_up)
            yield server
        finally:
            process.kill()


@contextlib.contextmanager
def gitea():
    with tempfile.TemporaryDirectory(prefix="punchlist-gitea-", ignore_cleanup_errors=True) as name:
        folder, port = Path(name), _free_port()
        folder.chmod(0o777)
        user = os.environ.get("USER", "") if os.geteuid() else "nobody"  # the server refuses root
        (folder / "app.ini").write_text(_GITEA_SETTINGS.format(folder=folder, port=port, user=user))
        (folder / "app.ini").chmod(0o666)
        program = [shutil.copy(PROGRAMS / "bin/gitea", folder), "--config", folder / "app.ini"]
        options = {
            "cwd": folder,
            "env": {"HOME": name, "USER": user, "PATH": os.defpath},
            "user": None if os.geteuid() else user,
        }

        def run(*arguments):
            return subprocess.run(
                [*program, *arguments], check=True, capture_output=True, text=True, **options
            ).stdout

        def token_of(login):
            account = (
                "--username",
                login,
                "--email",
                f"{login}@example.invalid",
                "--password",
                "correct-horse",
            )
            said = run("admin", "user", "create", *account, "--must-change-password=false", "--access-token")
            return next(line for line in said.splitlines() if "Access token" in line).split()[-1]

        run("migrate")
        server = Server(f"http://127.0.0.1:{port}/api/v1", {login: token_of(login) for login in USERS})
        with _running(server, [*program, "web"], **options):
            yield server


@contextlib.contextmanager
def github_emulator(folder):
    port, tokens = _free_port(), {login: f"token-of-{login}" for login in USERS}
    seed = {
        "tokens": {token: {"login": login, "scopes": ["repo"]} for login, token in tokens.items()},
        "github": {"users": [{"login": login} for login in USERS]},
    }
    (folder / "seed.json").write_text(json.dumps(seed))
    program = [PROGRAMS / "bin/node", PROGRAMS / "node_modules/emulate/dist/index.js"]
    command = [*program, "start", "--service", "github", "--port", str(port), "--seed", "seed.json"]
    with _running(
        Server(f"http://localhost:{port}", tokens), command, cwd=folder, env={"HOME": str(folder)}
    ) as server:
        yield server


class Repository:
    """A new repository of the owner's, which the writer may push to. It has the label `punchlist`."""

    def __init__(self, server, **settings):
        self.server = server
        name = f"r{os.urandom(4).hex()}"
        self.name = f"owner/{name}"
        server.call("owner", "POST", "/user/repos", {"name": name, "default_branch": "main", **settings})
        self.call("PUT", "/collaborators/writer", permission="write" if "api/v1" in server.api else "push")
        for label in ("punchlist", "bug"):
            self.call("POST", "/labels", name=label, color="00aabb")

    def call(self, method, path, user="owner", **document):
        return self.server.call(user, method, f"/repos/{self.name}{path}", document or None)

    def issue(self, title, body="", user="owner", labels=("punchlist",)):
        number = self.call("POST", "/issues", user, title=title, body=body)["number"]
        if labels:
            self.label(number, *labels)
        return number

    def label(self, number, *labels):
        self.call("POST", f"/issues/{number}/labels", labels=labels)

    def comment(self, number, text, user="owner"):
        self.call("POST", f"/issues/{number}/comments", user, body=text)


def at_head(repo, pull):
    """Gitea takes a push in after it has answered."""
    eventually(lambda: repo.call("GET", f"/pulls/{pull['number']}")["head"]["sha"] == pull["head"])
    return pull


def merge(repo, pull, how):
    path = f"/repos/{repo.name}/pulls/{at_head(repo, pull)['number']}/merge"
    eventually(lambda: repo.server.request("owner", "POST", path, {"Do": how}).is_success)
