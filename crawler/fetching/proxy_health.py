"""Counts an attempt for or against proxies: in memory now, and as records for the database."""

import logging

from crawler.db.write.records import ProxyBenchRecord, ProxyUseRecord, Record
from crawler.fetching.conclude import Conclusion
from proxies.pool import Pool
from proxies.standing import FAILURES_TO_BENCH, Standing

logger = logging.getLogger(__name__)


def count_attempt(conclusion: Conclusion) -> list[Record]:
    route, now = conclusion.attempt.route, conclusion.attempt.transfer.ended_at
    pool, standing, blame, attempt = route.pool, route.standing, conclusion.blame, conclusion.record
    if pool is None or standing is None:
        return []
    domain = attempt.domain
    records: list[Record] = [
        ProxyUseRecord(standing.assignment_id, standing.last_used_at, bytes=attempt.bytes)
    ]
    if blame.success:
        records += count_success(pool, standing, now, attempt.ms)
    elif blame.success is False:
        records += count_failure(pool, standing, now, domain, str(blame.judgement.reason))
    elif blame.ticket.suspect == standing.proxy.id:
        standing.doubts += 1
    else:
        pool.postpone_trial(standing, now)
    if suspect := pool.standings.get(blame.convicted or blame.acquitted or 0):
        suspect.doubts = max(0, suspect.doubts - 1)
        if blame.convicted:
            records += count_failure(pool, suspect, now, domain, "another proxy got through")
        else:
            pool.postpone_trial(suspect, now)
    return records


def count_success(pool: Pool, standing: Standing, now: float, ms: float | None) -> list[Record]:
    was_benched = standing.trial_at is not None
    standing.succeed(now, ms)
    records: list[Record] = [ProxyUseRecord(standing.assignment_id, success=True, response_ms=ms)]
    if was_benched:
        pool.refile(standing)
        records.append(ProxyBenchRecord(standing.assignment_id, None))
    return records


def count_failure(
    pool: Pool, standing: Standing, now: float, domain: str, why: str
) -> list[Record]:
    trial_at = standing.trial_at
    standing.fail(now)
    records: list[Record] = [ProxyUseRecord(standing.assignment_id, success=False)]
    if standing.trial_at != trial_at:
        pool.refile(standing)
        reason = f"{max(standing.failures_in_a_row, FAILURES_TO_BENCH)} failures in a row: {why}"
        logger.warning("Proxy %s is benched for %s after %s", standing.proxy, domain, reason)
        records.append(
            ProxyBenchRecord(
                standing.assignment_id, reason, standing.trial_at, standing.failed_trials
            )
        )
    return records
