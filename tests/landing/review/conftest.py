import pytest

from support.agents import agent
from support.project import python_line

WRITES = "Path(title + '.txt').write_text(str(prompt.count('sent back')) + ' by ' + name + '\\n')"


@pytest.fixture
def reviewed(project):
    """Sets up a repository whose shared check fails while a file named `bad` exists, with the agent `dev`."""

    def set_up(review='when = "always"', body=WRITES, more=""):
        project.write("check.py", "import os, sys; print('all is well'); sys.exit(os.path.exists('bad'))")
        check = (
            f"check = 'tests'\n[checks]\ntests = {{ run = {python_line('-S check.py')}, shared = true }}\n"
        )
        project.configure(f"{check}[review]\n{review}\n{agent(project, 'dev', body)}{more}")
        project.commit()
        return project.tracker()

    return set_up
