"""Copy the example project to a scratch folder, and have script workers build it under real checks.

One of them writes a stub. Its work is held for review, is rejected, is done again, and is approved.
"""

import os
import shlex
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
        settings = {"PATH": path, "PAGER": "", "GIT_PAGER": "cat"}  # a pager would wait for a key
        settings["XDG_STATE_HOME"] = os.path.join(scratch, "state")  # so that the clones go with the project

        def run(*command: str) -> None:
            print(f"\n$ {shlex.join(command)}", flush=True)
            subprocess.run(command, cwd=project, env={**os.environ, **IDENTITY, **settings}, check=True)

        run("git", "init", "--quiet", "--initial-branch=main")
        run("git", "add", ".")
        run("git", "commit", "--quiet", "--message=Split text into words")
        run("punchlist", "list")
        run("punchlist", "dispatch")
        run("punchlist", "status")
        run("punchlist", "diff", "report.py")
        run("punchlist", "reject", "report.py", "This is a stub. Write the report.")
        run("punchlist", "dispatch")
        run("punchlist", "approve", "report.py")
        run("git", "merge", "--quiet", "punchlist/landed")
        run("git", "--no-pager", "log", "--oneline")
        run("punchlist", "verify")
        print(f"\n{(project / 'AGENT_TASKS.md').read_text(encoding='utf-8')}")


if __name__ == "__main__":
    main()
