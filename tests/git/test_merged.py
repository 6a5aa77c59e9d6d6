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
