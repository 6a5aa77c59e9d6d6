import shutil

from support.agents import agent


def test_following_waits_for_a_run_goes_on_through_an_interruption_and_ends_with_it(project, tracker):
    body = """
    if 'Use tabs' not in prompt:
        print('spaces \\x1b[2J', flush=True)
        time.sleep(600)
    print('tabs then')
    """
    project.configure(agent(project, "dev", body))
    tracker.add("a")
    assert project.json("tail", "a")["run"] is None
    tail = project.start("tail", "a", "--follow")
    assert "Waiting" in tail.stderr.readline()
    dispatcher = project.start("dispatch", "--agent", "dev")
    assert any("output  spaces" in line for line in tail.stdout)
    project.run("comment", "a", "Use tabs", "--now")
    rest = tail.stdout.read()
    assert rest.index("Use tabs") < rest.index("tabs then") < rest.index("Ended: done")
    assert "\x1b" not in project.run("tail", "a").stdout
    assert (tail.wait(), dispatcher.wait(), "spaces" in rest) == (0, 0, False)
    document = project.json("tail", "a", "--follow")
    assert (document["source"], document["entries"][0]["text"][:6]) == ("transcript", "spaces")


def test_a_run_without_a_transcript_shows_its_log_and_one_without_either_says_so(project, tracker):
    project.configure(agent(project, "dev", "print('hello \\x1b[2Jthere\\x07')"))
    tracker.add("a")
    project.run("dispatch", "--agent", "dev")
    shutil.rmtree(project.root / ".punchlist" / "transcripts")
    assert "end of its log.\nhello there\\x07" in project.run("tail", "a").stdout
    shutil.rmtree(project.root / ".punchlist" / "logs")
    assert "not on this host" in project.run("tail", "a").stdout
