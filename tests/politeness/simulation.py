"""A domain crawled on a simulated clock."""

from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from random import Random

from crawler.politeness.gate import Gate
from crawler.politeness.pace import PaceEvent, after_attempt
from crawler.politeness.verdict import Judgement, Verdict

START = 1_000_000.0
OK = Judgement(Verdict.OK)
TOO_MANY = Judgement(Verdict.RATE_LIMITED, "HTTP 429")


@dataclass
class Exchange:
    sent_at: float
    ended_at: float
    judgement: Judgement
    overlapping: int
    gate: Gate | None = None


def simulate(limits, site, seconds, *, seed=0, latency=lambda random: 0.003):
    """Sends whenever the gate allows, as a frontier does. `site(time)` gives each judgement."""
    random, order = Random(seed), count()
    gate, now, spaced_until = Gate(), START, 0
    exchanges, in_flight = [], []
    while True:
        send_at = max(now, gate.opens_at, spaced_until) if len(in_flight) < gate.limit else 1e18
        if in_flight and in_flight[0][0] <= send_at:
            now, _, done = heappop(in_flight)
            event = PaceEvent(done.judgement, done.sent_at, done.sent_at, now, now - done.sent_at)
            done.gate = gate = after_attempt(gate, event, limits, random)
        elif send_at < START + seconds:
            now = send_at
            exchange = Exchange(now, now + latency(random), site(now), len(in_flight))
            exchanges.append(exchange)
            heappush(in_flight, (exchange.ended_at, next(order), exchange))
            spaced_until = now + gate.spacing if gate.limit > 1 else 0
        elif in_flight:
            spaced_until = 1e18
        else:
            return exchanges


def sliding_window(per_second, window=1):
    served = []

    def site(now):
        allowed = round(per_second * window)
        if len(served) >= allowed and served[-allowed] > now - window:
            return TOO_MANY
        served.append(now)
        return OK

    return site


def token_bucket(per_second):
    tokens, filled_at = 2 * per_second, START

    def site(now):
        nonlocal tokens, filled_at
        tokens, filled_at = min(2 * per_second, tokens + (now - filled_at) * per_second), now
        if tokens < 1:
            return TOO_MANY
        tokens -= 1
        return OK

    return site


def script(*judgements):
    """Each in turn, then success."""
    remaining = list(judgements)
    return lambda now: remaining.pop(0) if remaining else OK
