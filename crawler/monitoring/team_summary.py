"""One summary for a crawl, out of what each of its workers has counted."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from crawler.frontier.interface import Census
from crawler.monitoring.outcome import RAN_OUT, Outcome
from crawler.monitoring.tally import Count


@dataclass(frozen=True)
class WorkerReport:
    """A worker's counts so far. Its last report has the rest, unless it is killed."""

    tallies: Mapping[str, Counter[Count]]
    outcome: Outcome | None = None
    spiders_lines: Sequence[str] = ()
    is_site: bool = False

    @property
    def ends_crawl(self) -> bool:
        """Whether a limit or the spider has closed it, which is meant for the whole crawl."""
        return bool(self.outcome and self.outcome.close_reason not in (*RAN_OUT, "shutdown"))


def joint_tallies(reports: Iterable[WorkerReport]) -> dict[str, Counter[Count]]:
    joint = defaultdict[str, Counter[Count]](Counter)
    for report in reports:
        for domain, tally in report.tallies.items():
            joint[domain].update(tally)
    return joint


def joint_outcome(
    reports: Sequence[WorkerReport],
    census: Mapping[str, Census],
    now: float,
    *,
    was_stopped: bool,
    is_seeded: bool,
    watching: bool,
) -> Outcome:
    outcomes = [report.outcome for report in reports if report.outcome]
    reasons = [each.outcome.close_reason for each in reports if each.outcome and each.ends_crawl]
    if not was_stopped:  # One that was stopped alone has left its work to the others.
        reasons += [each.close_reason for each in outcomes if each.close_reason in RAN_OUT]
    return Outcome(
        tallies=joint_tallies(reports),
        census=census,
        now=now,
        close_reason=next(iter(reasons), "shutdown"),
        watching=watching,
        rejected=sum(each.rejected for each in outcomes),
        was_seeding=not is_seeded,
        starts_again=any(each.starts_again for each in outcomes),
    )
