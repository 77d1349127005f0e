import pytest

from crawler.frontier.interface import Census
from crawler.politeness.gate import Gate
from crawler.recrawl.rounds import next_round

INTERVALS = {"hourly": 3600, "daily": 86400}.get


def idle(seeded_at=1):
    return Census(Gate(), seeded_at=seeded_at)


def test_a_round_takes_the_domains_that_are_due_or_nearly():
    census = {"hourly": idle(82_000), "daily": idle()}
    assert next_round(census, INTERVALS, 85_600, 600) == (85_600, ["hourly", "daily"])
    assert next_round(census | {"hourly": idle()}, INTERVALS, 3600, 600) == (3601, ["hourly"])


@pytest.mark.parametrize(
    "busy",
    [Census(Gate(), queued=1), Census(Gate(), leased=1), Census(Gate(paused_until=9060), queued=1)],
)
def test_it_waits_for_the_whole_pass(busy):
    assert next_round({"hourly": idle(), "daily": busy}, INTERVALS, 9000, 600) is None


@pytest.mark.parametrize("closed", ["halted_until", "paused_until", "rests_until"])
def test_a_closed_domain_holds_up_no_other(closed):
    census = {"hourly": idle(), "daily": Census(Gate(**{closed: 1e6}), queued=1, seeded_at=1)}
    assert next_round(census, INTERVALS, 90_000, 600) == (3601, ["hourly"])


def test_a_domain_that_is_only_linked_to_begins_no_round():
    assert next_round({"hourly": idle(0), "daily": idle()}, INTERVALS, 9000, 600) == (86_401, [])


def test_a_tied_pass_is_not_dropped_while_it_waits_for_its_hours():
    resting = Census(Gate(rests_until=1e6), queued=1, is_tied=True)
    assert next_round({"hourly": idle(), "daily": resting}, INTERVALS, 9000, 600) is None
