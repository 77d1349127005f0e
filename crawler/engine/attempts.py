"""Puts an attempt on record: the attempts table, the log, the tallies and its proxy's standing."""

import logging

from crawler.db.write.records import AttemptRecord, Record
from crawler.engine.flight import Flight, Transfer
from crawler.engine.run import Run
from crawler.fetching.pool_sync import notes_on
from crawler.fetching.proxy_health import count_attempt
from crawler.monitoring.request_log import LogLine
from crawler.monitoring.tally import Count
from crawler.politeness.blame import Blame
from crawler.politeness.retry import Fate
from crawler.politeness.verdict import Judgement, Verdict
from crawler.urls import without_credentials
from proxies.pool import Pool

logger = logging.getLogger(__name__)

_COUNTS = {
    Verdict.OK: Count.FETCHED,
    Verdict.NOT_MODIFIED: Count.UNCHANGED,
    Verdict.GONE: Count.GONE,
    Verdict.FORBIDDEN: Count.FORBIDDEN,
}


def record_attempt(run: Run, flight: Flight, transfer: Transfer, blame: Blame) -> None:
    judgement, url = blame.judgement, without_credentials(flight.request.url)
    sent_at = transfer.sent_at or transfer.started_at
    attempt = AttemptRecord(
        url=url,
        domain=flight.domain,
        at=sent_at,
        worker=run.worker,
        proxy=flight.proxy.address if flight.proxy else None,
        proxy_id=flight.proxy_id,
        try_number=blame.ticket.tries,
        status=judgement.status,
        verdict=judgement.verdict.value,
        error=transfer.skipped or judgement.reason,
        ms=round((transfer.ended_at - transfer.started_at) * 1000),
        bytes=transfer.bytes,
        delay_ms=round(flight.permit.gate.spacing * 1000),
    )
    records: list[Record] = [attempt]
    if flight.pool and flight.standing:
        records += count_attempt(
            *(flight.pool, flight.standing, blame),
            domain=flight.domain,
            now=transfer.ended_at,
            ms=attempt.ms,
            size=transfer.bytes,
        )
    run.writer.submit(records)
    if run.frontier.is_shared and flight.pool:
        _tell_other_workers(run, flight, flight.pool, blame)
    run.log.write(LogLine.of_attempt(attempt, flight.permit.gate.last_ended_at))
    _tally(run, flight, transfer, judgement, url)


def _tell_other_workers(run: Run, flight: Flight, pool: Pool, blame: Blame) -> None:
    notes: dict[str, bytes] = {}
    for proxy_id in (blame.convicted or blame.acquitted, flight.proxy_id):
        if standing := pool.standings.get(proxy_id or 0):
            notes |= notes_on(pool, standing, run.frontier.now())
    run.frontier.settle(flight.domain, None, None, notes)


def _tally(run: Run, flight: Flight, transfer: Transfer, judgement: Judgement, url: str) -> None:
    verdict = judgement.verdict
    run.tallies.count_verdict(flight.domain, verdict)
    if flight.ticket.robots_of or not flight.decision or flight.decision.fate is not Fate.DONE:
        return
    if transfer.skipped:
        run.tallies.count(flight.domain, Count.SKIPPED)
        run.repeats.warn(logger, "Skipped %s: %s", url, transfer.skipped)
    elif verdict in _COUNTS:
        run.tallies.count(flight.domain, _COUNTS[verdict])
        if verdict in (Verdict.GONE, Verdict.FORBIDDEN):
            run.repeats.warn(logger, "%s answered %s", url, judgement.reason)
