from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from crawler.errors import ExitStatus
from crawler.frontier.interface import Census, Keeper
from crawler.monitoring.tally import Count, has_content
from crawler.monitoring.words import duration, plural
from crawler.politeness.reasons import Cause, halt_in_words

RAN_OUT = ("finished", "halted", "postponed")
"""The reasons for which a crawl closes when no more of its requests can go."""
PASS_THE_WALL = (
    "Pass it in a browser, and list the cookie that it sets under the domain's `cookies`."
)


@dataclass(frozen=True)
class Outcome:
    """How a run ended: its exit status, and what to do about any work left."""

    tallies: Mapping[str, Counter[Count]]
    census: Mapping[str, Census]
    now: float
    close_reason: str
    watching: bool = False
    rejected: int = 0
    was_seeding: bool = False
    joined_others: bool = False
    starts_again: bool = False
    """Some of the requests that are left were only in memory."""
    has_last_word: bool = True
    """Otherwise it is a part of one summary, and a worker that ends later speaks of the whole."""

    @property
    def exit_status(self) -> ExitStatus:
        if self.watching and self.close_reason == "shutdown":
            return ExitStatus.DONE  # Being told to stop is how a watch ends.
        return ExitStatus.WORK_LEFT if any(self.work_left()) else ExitStatus.DONE

    def why_nothing_was_asked(self) -> str | None:
        """An explanation, if the run did its work without fetching a page."""
        counted = {count for tally in self.tallies.values() for count in +tally}
        is_done = self.close_reason == "finished" and not any(self.work_left())
        if self.watching or counted - {Count.CACHED} or not is_done:
            return None
        if self.joined_others:
            return "This worker joined a crawl that others began, and they left it nothing to ask."
        why = "Every page came from the cache" if counted else "No page was due"
        return f"{why}. To ask the sites now, add `-a refresh=1`."

    def work_left(self) -> Iterator[str]:
        if self.was_seeding and self.close_reason == "shutdown":
            yield "Stopped before all start URLs were queued. Run again to queue the rest."
        for domain in sorted({*self.tallies, *self.census}):
            tally = self.tallies.get(domain) or Counter()
            census = self.census.get(domain)
            if census and census.keeper is Keeper.OTHER:
                continue
            if census and census.unfinished:
                yield f"{domain}: {self._why_queued(domain, census)}"
            if walled := tally[Count.WALLED]:
                yield (
                    f"{domain} needs `cookies`: a consent, age or country wall kept "
                    f"{plural(walled, 'page')} from being read. {PASS_THE_WALL} {_see(domain)}"
                )
            given_up = census.given_up if census else 0
            if given_up and self.watching and not tally[Count.FAILED]:
                continue  # Start URLs that wait for the next round.
            if given_up:
                pages = plural(given_up, "page")
                yield f"{domain}: gave up on {pages}; the next run asks again. {_see(domain)}"
            elif tally[Count.FAILED]:
                yield f"{domain}: {plural(tally[Count.FAILED], 'request')} failed. {_see(domain)}"
            is_banned = census and census.unfinished and census.gate.cause is Cause.BANNED
            if tally[Count.FORBIDDEN] and not has_content(tally) and not is_banned:
                yield (
                    f"{domain}: every page was forbidden. The site may not admit this crawler: "
                    "ask its owner, and check user_agent and the pool."
                )

    def _why_queued(self, domain: str, census: Census) -> str:
        gate = census.gate
        left = f"{plural(census.unfinished, 'request')} kept for the next run."
        again = "Run again to resume."
        if census.keeper is Keeper.GONE:
            return f"only a newer config names it, and its worker has gone. {left} Run that again."
        if self.starts_again:
            left = f"{plural(census.unfinished, 'request')} left, some only in memory."
            again = "The next run starts from the top."
        if gate.halted_until > self.now:
            if gate.cause is Cause.NO_PROXY:
                advice = (
                    "Put that right, or add working ones with "
                    f"`treadlight proxies import FILE --domain {domain}`."
                )
            elif gate.cause is Cause.BANNED:
                advice = (
                    "Ask the site's owner, or wait and raise request_delay. If you use proxies, "
                    "check their account too."
                )
            elif gate.cause is Cause.OPERATOR:
                advice = f"Resume it with `treadlight resume {domain}`."
            else:
                advice = f"Run again once that is put right. {_see(domain)}"
            return f"{halt_in_words(gate.reason)}. {left} {advice}"
        if self.close_reason not in RAN_OUT:
            return f"stopped early ({self.close_reason}). {left} {again}"
        wait = gate.opens_at - self.now
        if wait <= 0:
            return f"waiting for a retry or for robots.txt. {left} {again}"
        why = gate.reason if max(gate.paused_until, gate.rests_until) > self.now else "its delay"
        return (
            f"paused for {duration(wait)} ({why}), which is longer than max_wait. "
            f"{left} Run again then, or raise max_wait."
        )


def _see(domain: str) -> str:
    return f"See `treadlight export attempts --domain {domain}`."
