"""Copy the example project to a scratch folder, and have script workers build it under real checks."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).with_name("wordcount")
IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Demo"), ("EMAIL", "demo@example.invalid"))
}


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="punchlist-demo-") as scratch:
        project = shutil.copytree(EXAMPLE, Path(scratch, "wordcount"))
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])

        def run(*command: str) -> None:
            print(f"\n$ {' '.join(command)}", flush=True)
            subprocess.run(command, cwd=project, env={**os.environ, **IDENTITY, "PATH": path}, check=True)

        run("git", "init", "--quiet", "--initial-branch=main")
        run("git", "add", ".")
        run("git", "commit", "--quiet", "--message=Blanks to fill in")
        run("punchlist", "list")
        run("punchlist", "dispatch", "--worktrees")
        run("git", "merge", "--quiet", "punchlist/landed")
        run("git", "--no-pager", "log", "--oneline")
        run("punchlist", "verify")
        print(f"\n{(project / 'AGENT_TASKS.md').read_text(encoding='utf-8')}")


if __name__ == "__main__":
    main()
