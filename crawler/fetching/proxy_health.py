"""Counts an attempt for or against proxies: in memory now, and as records for the database."""

import logging
from dataclasses import replace

from crawler.db.write.records import ProxyBenchRecord, ProxyUseRecord, Record
from crawler.fetching.conclude import Conclusion
from crawler.politeness.verdict import Verdict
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
        ProxyUseRecord(standing.assignment, standing.last_used_at, bytes=attempt.bytes, requests=1)
    ]
    # The suspect first: a rotating gateway is its own witness, and ends with its success.
    if suspect := pool.standings.get(blame.convicted or blame.acquitted or 0):
        suspect.doubts = max(0, suspect.doubts - 1)
        if blame.convicted:
            records += count_failure(pool, suspect, now, domain, "another proxy got through")
        else:
            pool.postpone_trial(suspect, now)
    if blame.success:
        records += count_success(pool, standing, now, attempt.ms)
    elif blame.success is False:
        records += _count_own_failure(conclusion, pool, standing)
    elif blame.judgement.is_busy_gateway:
        _rest(conclusion, standing)
    elif blame.ticket.suspect == standing.proxy.id:
        standing.doubts += 1
    else:
        pool.postpone_trial(standing, now)
    skew = conclusion.attempt.transfer.skew
    return [_by_the_wall(record, skew) for record in records] if skew else records


def _by_the_wall(record: Record, skew: float) -> Record:
    if isinstance(record, ProxyUseRecord) and record.used_at:
        return replace(record, used_at=record.used_at - skew)
    if isinstance(record, ProxyBenchRecord) and record.trial_at:
        return replace(record, trial_at=record.trial_at - skew)
    return record


def _count_own_failure(conclusion: Conclusion, pool: Pool, standing: Standing) -> list[Record]:
    attempt, judgement = conclusion.attempt, conclusion.judgement
    now, of_exit = attempt.transfer.ended_at, judgement.reached_site
    why = str(judgement.reason)
    records = count_failure(pool, standing, now, attempt.domain, why, of_exit=of_exit)
    if judgement.verdict is Verdict.PROXY_ERROR:  # After a challenge the whole domain waits.
        pool.space(standing, now, attempt.options.retry_backoff_base, of_exit=of_exit)
    return records


def _rest(conclusion: Conclusion, standing: Standing) -> None:
    options, transfer = conclusion.attempt.options, conclusion.attempt.transfer
    standing.trouble = conclusion.judgement.reason
    standing.wait_while_busy(
        transfer.started_at,
        transfer.ended_at,
        asked=conclusion.judgement.retry_after or 0,
        base=options.retry_backoff_base,
        long_rest=options.halt_cooldown,
    )


def count_success(pool: Pool, standing: Standing, now: float, ms: float | None) -> list[Record]:
    was_benched = standing.trial_at is not None
    standing.succeed(now, ms)
    pool.end_spacing()
    records: list[Record] = [ProxyUseRecord(standing.assignment, success=True, response_ms=ms)]
    if was_benched:
        pool.refile(standing)
        records.append(ProxyBenchRecord(standing.assignment, None))
    return records


def count_failure(
    pool: Pool, standing: Standing, now: float, domain: str, why: str, *, of_exit: bool = True
) -> list[Record]:
    trial_at = standing.trial_at
    standing.fail(now, of_exit=of_exit)
    standing.trouble = why
    records: list[Record] = [ProxyUseRecord(standing.assignment, success=False)]
    if standing.trial_at != trial_at:
        pool.refile(standing)
        reason = f"{max(standing.failures_in_a_row, FAILURES_TO_BENCH)} failures in a row: {why}"
        logger.warning("Proxy %s is benched for %s after %s", standing.proxy, domain, reason)
        records.append(
            ProxyBenchRecord(standing.assignment, reason, standing.trial_at, standing.failed_trials)
        )
    return records
