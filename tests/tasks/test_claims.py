from support.project import eventually, refused


def lapse(tracker, title):
    """Claim the task, and let the lease end."""
    task = tracker.claim(title, lease=0.05)
    eventually(lambda: tracker.get(title).stale)
    return task


def test_a_claim_is_exclusive_and_an_actor_has_one(project):
    ann, bob = project.tracker("ann"), project.tracker("bob")
    ann.add_many([{"title": "a"}, {"title": "b"}])
    assert ann.claim().title == "a"
    with refused("actor_busy"):
        ann.claim()
    for attempt in (bob.claim, bob.complete, bob.release, bob.cancel, bob.delete):
        with refused("not_owner"):
            attempt("a")
    assert bob.claim().title == "b"
    assert project.tracker("cy").claim() is None


def test_only_a_ready_task_can_be_claimed(tracker):
    tracker.add_many([{"title": "a", "not_before": "1h"}, {"title": "b", "blocked_by": ["a"]}])
    with refused("not_ready", "deferred"):
        tracker.claim("a")
    with refused("blocked", "waits for"):
        tracker.claim("b")


def test_release_returns_to_the_stage_and_a_handover_runs_no_check(project):
    project.configure('check = "no"\n[checks]\nno = "exit 1"')
    tracker = project.tracker()
    tracker.add("a", status="coding")
    tracker.claim(status="coding")
    assert tracker.release("a", note="Half way").status == "coding"
    tracker.claim()
    task = tracker.edit("a", status="testing")
    assert (task.status, task.owner, task.notes) == ("testing", None, "Half way")


def test_a_stale_claim_can_be_taken_and_its_holder_is_then_refused(project):
    ann, bob = project.tracker("ann"), project.tracker("bob")
    ann.add("a")
    lapse(ann, "a")
    assert bob.claim().owner == "bob"
    with refused("not_owner"):
        ann.complete("a")
    bob.release("a")
    with refused("claim_lost"):
        ann.complete("a")


def test_until_it_is_taken_a_stale_claims_holder_can_finish_from_a_new_connection(project, tracker):
    tracker.add("a")
    lapse(tracker, "a")
    assert project.tracker("ann").complete("a").task.state == "done"


def test_a_token_proves_a_claim_under_any_name(project, tracker):
    tracker.add("a")
    token = tracker.claim().token
    assert project.tracker("other", claim=token).complete("a").task.state == "done"
    assert token not in str(tracker.history()) + project.read()


def test_a_namesake_with_a_lapsed_token_is_refused(project):
    first, second = project.tracker("ann"), project.tracker("ann")
    first.add("a")
    lapse(first, "a")
    second.claim("a")
    with refused("not_owner"):
        first.complete("a")


def test_force_is_recorded(project, tracker):
    tracker.add("a")
    tracker.claim()
    assert project.tracker("bob").claim("a", force=True).owner == "bob"
    assert tracker.history("a")[-1].detail == {"forced": True}


def test_the_owners_writes_renew_the_lease(tracker):
    tracker.add("a")
    first = tracker.claim().lease_until
    eventually(lambda: tracker.edit("a", note="Still here") and tracker.get("a").lease_until > first)
    assert not tracker.get("a").stale
