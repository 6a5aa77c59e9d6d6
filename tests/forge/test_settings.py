import pytest

from punchlist.config.project import find
from punchlist.forge import settings


@pytest.mark.parametrize(
    ("remote", "kind", "url"),
    [
        ("git@github.com:o/r.git", "github", "https://api.github.com"),
        ("https://x:secret@github.com/o/r/", "github", "https://api.github.com"),
        ("ssh://git@ssh.github.com:443/o/r.git", "github", "https://api.github.com"),
        ("git@acme.ghe.com:o/r.git", "github", "https://api.acme.ghe.com"),
        ("https://github.example.com/o/r", "github", "https://github.example.com/api/v3"),
        ("http://git.example.com:3000/code/o/r.git", "gitea", "http://git.example.com:3000/code/api/v1"),
        ("ssh://git@git.example.com:2222/o/r.git", "gitea", "https://git.example.com/api/v1"),
    ],
)
def test_the_forge_follows_from_the_remote(project, remote, kind, url):
    project.commit()
    project.git("remote", "add", "origin", remote)
    assert settings.of_project(find(str(project.root)))[:3] == (kind, url, "o/r")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("", "names no forge"),
        ('kind = "gitlab"', "github, or gitea"),
        ("rounds = -1", "forge.rounds must be a whole number from 0 up"),
        ('url = "https://u:secret@git.example.com"\nrepo = "o/r"', "no password"),
    ],
)
def test_settings_that_cannot_hold_are_refused(project, table, cause):
    project.configure(f"[forge]\n{table}\n")
    project.commit()
    _, said = project.start("sync").communicate()
    assert (cause in said, "secret" in said) == (True, False)
