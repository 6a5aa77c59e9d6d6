"""The `[forge]` table of the settings, completed from the git remote, and the token."""

import os
import re
import shutil
import subprocess
from urllib.parse import urlsplit

from .. import git
from ..config import settings as settings_file
from ..config.project import Project
from ..config.schema import ForgeSettings, Settings
from ..model.errors import Code, Refused

VARIABLES = {"github": ("GH_TOKEN", "GITHUB_TOKEN"), "gitea": ("GITEA_TOKEN",)}
_ADDRESS = r"(?:(?P<scheme>\w+)://)?(?:[^/]*@)?(?P<host>[^/:]{2,})(?P<port>:\d+(?=/))?[:/](?P<folder>(?:.*/)?)(?P<repo>[^/]+/[^/]+?)(?:\.git)?/?"


def as_given(settings: Settings) -> ForgeSettings:
    return settings.forge._replace(remote=settings.forge.remote or settings.queue.remote or "origin")


def of_project(project: Project) -> ForgeSettings:
    found = as_given(project.settings)
    kind, url, repo = found.kind, found.url.rstrip("/"), found.repo
    if not (url and repo):
        address = re.fullmatch(_ADDRESS, git.ask(project.root, "config", f"remote.{found.remote}.url") or "")
        if not address:
            raise Refused(
                Code.NO_FORGE,
                f"The remote {found.remote} is missing, or names no forge. Add it, or set url and repo under [forge].",
            )
        kind = kind or ("" if url else "github" if "github" in address["host"] else "gitea")
        url, repo = url or _api_of(address, kind), repo or address["repo"]
    if not re.fullmatch(r"https?://[^/@\s]+(/\S*)?", url) or not re.fullmatch(r"[\w.-]+/[\w.-]+", repo):
        raise settings_file.error(
            'forge.url must be an address with no password in it, and forge.repo like "owner/name".'
        )
    return found._replace(kind=kind or ("gitea" if url.endswith("/api/v1") else "github"), url=url, repo=repo)


def _api_of(address: re.Match[str], kind: str) -> str:
    if address["host"] in ("github.com", "ssh.github.com"):
        return "https://api.github.com"
    is_web = address["scheme"] in ("http", "https")
    site = (
        f"{address['scheme']}://{address['host']}{address['port'] or ''}/{address['folder']}"
        if is_web
        else f"https://{address['host']}/"
    )
    return f"{site}api/{'v3' if kind == 'github' else 'v1'}"


def token(forge: ForgeSettings) -> str:
    """Each kind has its own variables, so that one forge's token is never sent to another kind."""
    found = next(filter(None, (os.environ.get(name, "").strip() for name in VARIABLES[forge.kind])), "")
    if not found and forge.kind == "github" and (program := shutil.which("gh")):
        host = (urlsplit(forge.url).hostname or "").removeprefix("api.")
        asked = [program, "auth", "token", "--hostname", host]
        found = subprocess.run(
            asked, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        ).stdout.strip()
    if not re.fullmatch(r"[!-~]+", found):
        how = "Set GITEA_TOKEN" if forge.kind == "gitea" else "Set GH_TOKEN, or run `gh auth login`"
        raise Refused(Code.NO_TOKEN, f"There is no usable token for {forge.url}. {how}.")
    return found
