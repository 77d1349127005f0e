import json

import pytest

from crawler.frontier.formats import dump_gate, load_gate
from crawler.politeness import pace
from crawler.politeness.gate import Gate
from crawler.politeness.reasons import OPERATORS_PAUSE, Cause, Reason

AS_RELEASED = {
    "rate_limited: HTTP 429": Cause.RATE_LIMITED,
    "challenge: blocked_if: 3 refusals in a row (so far)": Cause.CHALLENGE,
    "5 refusals in a row (Cloudflare: challenge or block page)": Cause.REFUSALS,
    "3 URLs failed in a row (the reply was not valid HTTP (ValueError))": Cause.FAILURES,
    "no usable proxy: its proxies are benched (country: DE)": Cause.NO_PROXY,
    "https://shop.test/robots.txt is unreachable (HTTP 503)": Cause.ROBOTS_UNREACHABLE,
    "paused by an operator": Cause.OPERATOR,
    "anything {else}\n": Cause.UNKNOWN,
}


@pytest.mark.parametrize(("message", "cause"), AS_RELEASED.items())
def test_a_gate_stored_with_words_gets_its_cause_and_keeps_the_words(message, cause):
    gate = load_gate(json.dumps({"halted_until": 5, "reason": message}))
    assert (gate.cause, str(gate.reason)) == (cause, message)
    assert load_gate(dump_gate(gate)) == gate


def test_every_cause_has_a_message():
    assert len({str(Reason(cause, ("a", "b"))) for cause in Cause}) == len(Cause)


def test_a_halt_is_lifted_by_its_cause_and_not_by_its_words():
    lookalike = pace.halted(Gate(), 5, Reason(Cause.UNKNOWN, ("no usable proxy: says the site",)))
    assert pace.lifted(lookalike, Cause.NO_PROXY).halted_until == 5
    assert pace.lifted(lookalike, None).halted_until == 0
    assert pace.lifted(pace.halted(Gate(), 5, OPERATORS_PAUSE), Cause.OPERATOR).halted_until == 0
