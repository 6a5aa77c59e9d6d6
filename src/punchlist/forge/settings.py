"""The `[forge]` table of the settings, completed from the git remote, and the token."""

import contextlib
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
_NAMES = {
    "gitlab": "GitLab",
    "bitbucket": "Bitbucket",
    "azure.com": "Azure DevOps",
    "visualstudio.com": "Azure DevOps",
    "sr.ht": "SourceHut",
}
_UNSUPPORTED = "|".join(map(re.escape, _NAMES))
_TIME_TO_CONFIRM = 10  # seconds
_ADDRESS = r"(?:(?P<scheme>\w+)://)?(?:[^/]*@)?(?P<host>[^/:]{2,})(?P<port>:\d+(?=/))?[:/](?P<folder>(?:.*/)?)(?P<repo>[^/]+/[^/]+?)(?:\.git)?/?"


def as_given(settings: Settings) -> ForgeSettings:
    return settings.forge._replace(remote=settings.forge.remote or settings.queue.remote or "origin")


def of_project(project: Project) -> ForgeSettings:
    found = as_given(project.settings)
    kind, url, repo = found.kind, found.url.rstrip("/"), found.repo
    if not (url and repo):
        address = _address_of(project, found.remote)
        if not address:
            raise Refused(
                Code.NO_FORGE,
                f"The remote {found.remote} is missing, or names no forge. Add it, or set url and repo under [forge].",
            )
        if not url and (other := re.search(_UNSUPPORTED, address["host"])) and not kind:
            raise Refused(
                Code.NO_FORGE,
                f"The remote {found.remote} is on {_NAMES[other[0]]}, which is not supported. GitHub and Gitea are.",
            )
        kind = kind or (
            "" if url else "github" if re.search(r"github|\.ghe\.com$", address["host"]) else "gitea"
        )
        url, repo = url or _api_of(address, kind), repo or address["repo"]
    if not re.fullmatch(r"https?://[^/@\s]+(/\S*)?", url) or not re.fullmatch(r"[\w.-]+/[\w.-]+", repo):
        raise settings_file.error(
            'forge.url must be an address with no password in it, and forge.repo like "owner/name".'
        )
    return found._replace(kind=kind or ("gitea" if url.endswith("/api/v1") else "github"), url=url, repo=repo)


def repo_of_remote(project: Project, remote: str) -> str | None:
    return address["repo"] if (address := _address_of(project, remote)) else None


def require_confirmed(project: Project, forge: ForgeSettings) -> None:
    """A token goes only to an address that is given or well known, or that has shown what it is without one."""
    import httpx2

    given, host = project.settings.forge, urlsplit(forge.url).hostname or ""
    if given.url or host in ("api.github.com", "codeberg.org") or host.endswith(".ghe.com"):
        return
    address = _address_of(project, forge.remote) or {}
    if given.kind and address.get("scheme") in ("http", "https"):
        return
    # GitHub's token is github.com's, so a host gets it only on the person's word.
    if forge.kind == "gitea":
        with contextlib.suppress(httpx2.HTTPError, ValueError, TypeError):
            if "version" in httpx2.get(f"{forge.url}/version", timeout=_TIME_TO_CONFIRM).json():
                return
    raise Refused(
        Code.NO_FORGE,
        f"It is not certain which forge the remote {forge.remote} is on, so no token was sent. If this is right, put "
        f'kind = "{forge.kind}" and url = "{forge.url}" under [forge]. GitLab is not supported.',
    )


def _address_of(project: Project, remote: str) -> dict[str, str] | None:
    """An alias of SSH's is replaced by the host that it stands for."""
    if not (found := re.fullmatch(_ADDRESS, git.ask(project.root, "config", f"remote.{remote}.url") or "")):
        return None
    address = found.groupdict("")
    if (
        address["scheme"] in ("", "ssh")
        and not address["host"].startswith("-")
        and (ssh := shutil.which("ssh"))
    ):
        said = subprocess.run(
            [ssh, "-G", address["host"]],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        address["host"] = next(iter(re.findall(r"(?m)^hostname (\S+)", said.stdout)), address["host"])
    return address


def _api_of(address: dict[str, str], kind: str) -> str:
    if address["host"].endswith(".ghe.com"):
        return f"https://api.{address['host']}"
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
