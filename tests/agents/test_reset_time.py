import time
from datetime import datetime

import pytest

from punchlist.agents.errors import seconds_to_reset

HOUR, DAY = 3600, 86_400
DEC_29 = 3 * DAY + 18 * HOUR + 50 * 60  # from noon on Friday the 25th to 6:50 on the 29th


@pytest.mark.parametrize(
    ("error", "seconds"),
    [
        ("Please try again in 2 hours 5 minutes.", 7500),
        ("Your quota will reset after 1h0m30s.", 3630),
        ("Your quota will reset after 4h12m33s.", 15_153),
        ("try again in 3 days, 1 hr and 2 mins", 3 * DAY + HOUR + 120),
        ("Please retry in 34.5s.", 34.5),
        ('{"retryDelay": "34s"}', 34),
        ("Please wait 2 hours for your limit to reset", 7200),
        ("It will reset in less than a minute.", 60),
        ("try again in an hour", HOUR),
        ("Retry-After: 7200", 7200),
        ("Retry-After: Tue, 29 Dec 2026 06:50:00 GMT", DEC_29),
        ("try again in 20ms", 0),
        ("You've hit your limit · resets 3pm (Europe/Berlin)", 7200),
        ("Try again at 11:30 AM.", 84_600),
        ("try again at 8:50 PM.", 8 * HOUR + 3000),
        ("try again at 8:50\u202fp.m.", 8 * HOUR + 3000),
        ("try again at Dec 29th, 2026 6:50 AM.", DEC_29),
        ("try again at Jan 1st, 2027 12:00 PM.", 7 * DAY),
        ("resets Dec 29, 6:50am (UTC)", DEC_29),
        ("resets Dec 29 at 1:50am (America/Port-au-Prince)", DEC_29),
        ("resets Jan 2, 12pm (UTC)", 8 * DAY),
        ("resets Jan 2", 7.5 * DAY),
        ("Your limit will reset on December 29, 2026 at 6:50 AM", DEC_29),
        ("try again on 29th of December at 06:50", DEC_29),
        ("resets Mon 12:00am", 2.5 * DAY),
        ("resets Friday 11am", 7 * DAY - HOUR),
        ("resets tomorrow at 1pm", DAY + HOUR),
        ("resets at 14:30", 9000),
        ("resets at 14:30:15 UTC+2", 1815),
        ("resets at 9am PST", 5 * HOUR),
        ("resets at 9am (ET)", 2 * HOUR),
        ("resets at 9am (Etc/GMT+5)", 2 * HOUR),
        ("You will regain access on 2027-01-01 at 00:00 UTC.", 6.5 * DAY),
        ('"resets_at": "2026-12-29T06:50:00.000Z"', DEC_29),
        ("limited until 2026-12-29T12:20:00+05:30", DEC_29),
        ("try again at 2026-12-29 01:50:00 -0500", DEC_29),
        ("usage limit reached|1798200060", 60),
        ('{"resets_at":1798200060}', 60),
        ("X-RateLimit-Reset: 1798200060000", 60),
        ("Try again later. Your limit resets 3pm", 3 * HOUR),
        ("Too many requests", 0),
        ("Failed at 3pm. Try again later.", 0),
        ("resets Dec 20, 6:50am", 0),
        ("resets Feb 30, 6:50am", 0),
        ("resets at 27:90", 0),
        ("resets 3pm (Mars/Olympus)", 0),
    ],
)
def test_a_stated_reset_is_read(error, seconds):
    assert seconds_to_reset(error, datetime.fromisoformat("2026-12-25T12:00Z")) == seconds


@pytest.mark.parametrize(
    ("now", "stated", "seconds"),
    [
        ("2026-12-25T08:50:00Z", "8:50 AM", 60),
        ("2026-12-25T08:50:20Z", "8:50 AM", 40),
        ("2026-12-25T08:50:20Z", "Dec 25th, 2026 8:50 AM", 40),
        ("2026-12-25T08:50:20Z", "08:50:10", 0),
        ("2026-12-25T08:53:00Z", "8:50 AM", 0),
        ("2027-01-01T00:00:10Z", "11:59 PM", 0),
        ("2027-01-01T00:00:10Z", "Dec 31, 11:59pm (UTC)", 0),
    ],
)
def test_a_reset_that_passed_a_moment_ago_does_not_mean_tomorrow(now, stated, seconds):
    assert seconds_to_reset(f"try again at {stated}.", datetime.fromisoformat(now)) == seconds


def test_a_local_time_allows_for_a_change_of_the_clocks(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Europe/Berlin")
        time.tzset()
        seconds = seconds_to_reset("try again at Mar 28th, 2027 12:00 PM", datetime(2027, 3, 27, 12))
    time.tzset()
    assert seconds == 23 * HOUR
