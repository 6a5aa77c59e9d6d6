import pytest

from punchlist.git.merged import Place, places


def test_a_line_that_its_own_ancestor_added_too_does_not_make_a_commit_merged(project):
    project.write("f", "line\n")
    start = project.commit()
    project.write("f", "line\n" * 2)
    theirs = project.commit("Theirs")
    project.git("checkout", "-q", "-b", "work", start)
    project.write("mine", "text")
    project.commit("Mine")
    project.git("merge", "-q", "--no-edit", theirs)
    project.write("f", "line\n" * 3)
    ours = project.commit("One more")
    assert places(str(project.root), [ours], into="main") == {ours: Place.ELSEWHERE}
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--squash", "work")
    project.commit()
    assert places(str(project.root), [ours]) == {ours: Place.MERGED}


def test_a_squash_does_not_have_a_later_commit_that_undoes_part_of_it(project):
    project.write("f", "old\n")
    project.commit()
    project.git("checkout", "-q", "-b", "work")
    commits = []
    for name, text in (("f", "draft\n"), ("f", "new\n"), ("g", "other\n"), ("f", "old\n")):
        project.write(name, text)
        commits.append(project.commit())
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--squash", "work~")
    project.commit()
    assert list(places(str(project.root), commits).values()) == [Place.MERGED] * 3 + [Place.ELSEWHERE]


def test_a_squash_has_a_revert_inside_it_however_much_has_landed_since(project):
    project.write("f", "old\n")
    project.commit()
    project.git("checkout", "-q", "-b", "work")
    commits = []
    for text, message in (
        ("first", "Punchlist-Task: T-1"),
        ("old", "Revert"),
        ("second", "Punchlist-Task: T-1"),
    ):
        project.write("f", f"{text}\n")
        commits.append(project.commit(message))
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--squash", "work")
    project.git("commit", "-q", "--no-edit")
    project.git("checkout", "-q", "work")
    for number in range(25):
        project.write("f", f"second\n{number}\n")
        later = project.commit()
    found = places(str(project.root), [*commits, later], into="main")
    assert list(found.values()) == [Place.MERGED] * 3 + [Place.ELSEWHERE]


@pytest.mark.parametrize(
    ("on_work", "in_squash", "place"),
    [
        ("git revert --no-edit $FIRST", "", Place.REVERTED),
        ("git revert --no-edit $FIRST; git revert --no-edit HEAD", "", Place.MERGED),
        ("git rm new; git checkout main shared; git commit -m 'Punchlist-Task: T-3'", "", Place.MERGED),
        ("", "git rm -f new; git checkout main shared", Place.REVERTED),
        ("", "git mv new moved; git checkout main shared", Place.MERGED),
        ("", "echo mine > new; git checkout main shared; git add new", Place.MERGED),
    ],
)
def test_a_squash_that_names_a_task_has_dropped_it_only_if_none_of_its_work_is_left(
    project, on_work, in_squash, place
):
    def run(line):
        assert project.spawn("sh", "-ec", line, env={"FIRST": first}).wait() == 0

    project.write("shared", "old\n")
    project.commit()
    project.git("config", "user.name", "Test")
    project.git("config", "user.email", "test@example.invalid")
    project.git("switch", "-c", "work")
    project.write("new", "work\n")
    project.write("shared", "changed\n")
    first = project.commit("First\n\nPunchlist-Task: T-1")
    project.write("other", "more\n")
    second = project.commit("Second\n\nPunchlist-Task: T-2")
    run(f"{on_work}\ngit switch main; git merge --squash work\n{in_squash}\ngit commit --no-edit")
    assert places(str(project.root), [first, second]) == {first: place, second: Place.MERGED}
