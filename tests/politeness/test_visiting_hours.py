from datetime import datetime

import pytest

from crawler.config.load import config_from
from crawler.errors import BadInput
from crawler.politeness.reasons import Cause
from crawler.politeness.visiting_hours import closed
from crawler.robots.rules import Rules

NIGHT = "22:00-06:00 Europe/Berlin"


def closure(hours, now, visit_time=None):
    options = config_from({"fetcher": {"hours": hours}}).fetcher
    rules = visit_time and Rules(f"User-agent: *\nVisit-time: {visit_time}", 0)
    return closed(options, rules, at(now))


def at(text):
    return datetime.fromisoformat(f"2026-{text}Z").timestamp()


@pytest.mark.parametrize(
    ("hours", "now", "opens"),
    [
        ([], "01-10T12:00", None),
        (NIGHT, "01-10T12:00", "01-10T21:00"),
        (NIGHT, "07-10T12:00", "07-10T20:00"),
        (NIGHT, "01-10T21:00", None),
        (NIGHT, "01-11T04:59", None),
        (NIGHT, "01-11T05:00", "01-11T21:00"),
        ([NIGHT, "13:00-14:00"], "01-10T12:00", "01-10T13:00"),
        ("00:00-24:00", "01-10T23:59", None),
        # The night in which Berlin's clocks skip from 02:00 to 03:00.
        (NIGHT, "03-29T04:00", "03-29T20:00"),
        ("02:30-05:00 Europe/Berlin", "03-29T00:00", "03-29T01:00"),
        ("02:10-02:40 Europe/Berlin", "03-29T00:00", "03-30T00:10"),
        # And the one in which they go back.
        (NIGHT, "10-25T04:30", None),
        ("02:30-05:00 Europe/Berlin", "10-25T00:00", "10-25T00:30"),
    ],
)
def test_when_it_opens(hours, now, opens):
    found = closure(hours, now)
    assert (found and found.until) == (opens and at(opens))


def test_hours_and_visit_time_must_both_be_open():
    assert closure([], "01-10T12:00", "0100-0300").until == at("01-11T01:00")
    assert closure(NIGHT, "01-10T12:00", "0400-1300").until == at("01-11T04:00")
    assert closure(NIGHT, "01-10T12:00", "1000-1300").reason.cause is Cause.NEVER_OPEN
    assert closure([], "01-10T12:00", "0000-0000") is None


@pytest.mark.parametrize(
    ("hours", "words"),
    [
        ("22-6", "write it like 22:00-06:00"),
        (1320, "hours"),
        ("25:00-06:00", "not a time of day"),
        ("06:00-06:00", "starts when it ends"),
        ("22:00-06:00 Europe/Berln", "did you mean Europe/Berlin"),
        ("22:00-06:00 ../etc", "not a time zone"),
    ],
)
def test_a_mistake_is_named(hours, words):
    with pytest.raises(BadInput, match=words):
        closure(hours, "01-10T12:00")
