"""Without a sandbox, a change to the person's checkout during a run is reported."""

from support.folders import DISPATCH, prepare


def test_a_stray_file_is_named_and_the_boards_draft_is_not(project):
    prepare(project, {"a": [f'touch a "{project.root}/stray" "{project.root}/.frontend.md.punchlist-tmp"']})
    project.run("--workspace", "frontend", "add", "b")  # a board that the dispatch does not write meanwhile
    assert "with no sandbox: stray.\n" in project.run(*DISPATCH).stdout
