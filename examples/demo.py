"""Copy the example project to a scratch folder, and have script workers build it under real checks."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).with_name("wordcount")


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="punchlist-demo-") as scratch:
        project = shutil.copytree(EXAMPLE, Path(scratch, "wordcount"))
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])

        def run(*command: str) -> None:
            print(f"\n$ {' '.join(command)}", flush=True)
            subprocess.run(command, cwd=project, env={**os.environ, "PATH": path}, check=True)

        run("punchlist", "list")
        run("punchlist", "dispatch")
        print(f"\n{(project / 'AGENT_TASKS.md').read_text(encoding='utf-8')}")


if __name__ == "__main__":
    main()
