from support.agents import agent, started
from support.project import Project, eventually, first_warning


def test_another_host_watches_interrupts_stops_pauses_and_resumes(postgres, tmp_path):
    settings = postgres.settings()
    with Project(tmp_path / "one", settings) as one, Project(tmp_path / "two", settings) as two:
        body = "if title == 'a': print('tabs' if 'Use tabs' in prompt else 'spaces', flush=True); time.sleep(600)"
        one.configure(agent(one, "dev", body))
        afar = two.tracker()
        afar.add("a")
        dispatcher = one.start("dispatch", "--agent", "dev", "--task-retries", "0")
        eventually(lambda: [run.step for run in afar.status().runs] == ["spaces"])
        shown = two.run("tail", "a").stdout
        assert ("not on this host" in shown, "Latest step: spaces" in shown) == (True, True)
        assert two.json("comment", "a", "Use tabs", "--now")["delivery"] == "now"
        eventually(lambda: [run.step for run in afar.status().runs] == ["tabs"])
        two.run("pause")
        afar.add("b")
        two.run("stop", "a")
        assert "paused" in first_warning(dispatcher)
        eventually(lambda: not afar.status().runs)
        assert (afar.get("a").state, started(one)) == ("blocked", [("dev", "a")] * 2)
        two.run("resume")
        assert (dispatcher.wait(), afar.get("b").state) == (0, "done")
