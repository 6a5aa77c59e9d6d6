"""What this machine can do for a sandbox. Each thing is tried once in a process."""

import os
import shutil
import subprocess
import sys
from functools import cache
from typing import NamedTuple

from ...config.schema import SandboxSettings
from ...model.errors import Code, Refused

VARIABLE = "PUNCHLIST_SANDBOX"
ISOLATION = ("--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent")
_TRIAL = (*ISOLATION, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-net")
_APPARMOR = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"


class Support(NamedTuple):
    bwrap: str
    has_overlays: bool
    why_shared_network: str | None  # why a sandbox with outward connections must use the host's network


def of(settings: SandboxSettings) -> Support | str:
    """Or why there is no sandbox, with how to get one. That is refused if the settings insist on one."""
    if os.environ.get(VARIABLE, "").lower() in ("off", "0", "false", "no"):
        return f"{VARIABLE} turns it off. Unset that to get one."
    if settings.enabled is False:
        return "the settings turn it off. Remove `enabled = false` under [sandbox] to get one."
    if isinstance(found := _probe(os.environ.get("PATH", os.defpath)), str) and settings.enabled:
        raise Refused(Code.NO_SANDBOX, f"The settings ask for a sandbox, and there is none: {found}")
    return found


def shares_nothing(settings: SandboxSettings) -> bool:
    """Whether two programs can meet at no port and in no folder."""
    if (
        settings.ports
        or settings.write
        or isinstance(support := of(settings._replace(enabled=settings.enabled and None)), str)
    ):
        return False
    return not (settings.network and support.why_shared_network)


def remark(settings: SandboxSettings) -> str | None:
    """What a person should know before a dispatch."""
    if isinstance(support := of(settings), str):
        return f"Agents run as you, with no sandbox: {support}"
    if settings.network and support.why_shared_network:
        return f"The sandbox shares this machine's network, and so reaches your servers: {support.why_shared_network}"
    return None


@cache
def _probe(path: str) -> Support | str:
    if sys.platform != "linux":
        return "it needs Linux. Dispatch from a Linux machine, a virtual one or WSL 2 to get one."
    if not (bwrap := shutil.which("bwrap", path=path)):
        return "bubblewrap is not installed. `sudo apt install bubblewrap slirp4netns` gets it on Debian and Ubuntu."
    overlay = ("--overlay-src", os.path.dirname(__file__), "--tmp-overlay", "/tmp")
    has_overlays = not _failure(bwrap, *_TRIAL, *overlay)
    if not has_overlays and (failure := _failure(bwrap, *_TRIAL)):
        return f"bubblewrap cannot start ({failure}). {_fix(bwrap, failure)}"
    lacking = [name for name in ("slirp4netns", "nsenter") if not shutil.which(name, path=path)]
    if lacking:
        return Support(bwrap, has_overlays, f"install {' and '.join(lacking)} to give it its own.")
    has_tun = os.access("/dev/net/tun", os.R_OK | os.W_OK)
    return Support(bwrap, has_overlays, None if has_tun else "it needs /dev/net/tun to have its own.")


def _failure(*command: str) -> str | None:
    try:
        ran = subprocess.run(
            [*command, "/bin/sh", "-c", ":"], capture_output=True, check=False, stdin=subprocess.DEVNULL
        )
    except OSError as error:
        return str(error)
    return (
        " ".join(ran.stderr.decode(errors="replace").split()) or "no reason given" if ran.returncode else None
    )


def _fix(bwrap: str, failure: str) -> str:
    if os.path.exists(_APPARMOR) or "RTM_NEWADDR" in failure:
        return (
            "On Ubuntu, AppArmor must allow it: put `profile bwrap "
            f"{bwrap} flags=(unconfined) {{ userns, }}` in /etc/apparmor.d/bwrap, and run `sudo systemctl reload apparmor`."
        )
    return "It needs user namespaces: see `sysctl user.max_user_namespaces`, or the options of the container."
