"""A release as a real program, taken from this repository's history."""

import compileall
import io
import os
import subprocess
import sysconfig
import textwrap
import venv
import zipfile
from pathlib import Path

from support.project import REPOSITORY, Project

COMMITS = {
    "0.1.0": "01ce1e648936f9e47c39568aab7874a122396af7",
    "0.2.0": "47d28193758bac06f03d55a3a2c7435a9e763e3c",
}


class Release:
    """Installs a release into a folder, as a virtual environment that borrows this one's libraries.

    Punchlist looks for its own command beside its interpreter, so a wrapper around this environment's
    Python would hand the version under test to the release's agents.
    """

    def __init__(self, folder, version="0.1.0"):
        self.folder = folder = Path(folder)
        venv.create(folder, symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
        libraries, self._programs = Path(paths["purelib"]), Path(paths["scripts"])
        zipfile.ZipFile(io.BytesIO(_source(version))).extractall(libraries)
        compileall.compile_dir(libraries, quiet=1)
        borrowed = {sysconfig.get_path("purelib"), sysconfig.get_path("platlib")}
        (libraries / "borrowed.pth").write_text("\n".join(borrowed), encoding="utf-8")

        self.python = str(self._programs / "python")
        launcher = self._programs / "punchlist"
        launcher.write_text(f"#!{self.python}\nfrom punchlist.__main__ import run\nrun()\n", encoding="utf-8")
        launcher.chmod(0o755)
        self.punchlist = str(launcher)

    @property
    def environment(self):
        """The variables under which the bare name `punchlist` means the release."""
        return {"PATH": os.pathsep.join([str(self._programs), os.environ["PATH"]])}

    def on(self, project):
        """The same project, with commands and scripts that the release runs."""
        return _ReleasedProject(project, self)


class _ReleasedProject(Project):
    def __init__(self, project, release):
        vars(self).update(vars(project))  # so closing `project` also ends the processes started here
        self._release = release

    def spawn(self, *command, env=None, **options):
        return super().spawn(*command, env=self._release.environment | (env or {}), **options)

    def start(self, *arguments, **options):
        return self.spawn(self._release.punchlist, *arguments, **options)

    def script(self, source, *arguments, **options):
        return self.spawn(self._release.python, "-c", textwrap.dedent(source), *arguments, **options)

    def tracker(self, *_, **__):
        raise TypeError("A Tracker in this process would be the version under test. Use `script`.")


def _source(version):
    commit = COMMITS[version]
    command = ["git", "archive", "--format=zip", f"{commit}:src"]
    archive = subprocess.run(command, cwd=REPOSITORY, capture_output=True, check=False)
    if archive.returncode:
        raise RuntimeError(
            f"Punchlist {version} is built from the commit {commit}, which the history of {REPOSITORY} lacks. "
            f"Use a full clone, or run `git fetch --unshallow`. git said: {os.fsdecode(archive.stderr).strip()}"
        )
    return archive.stdout
