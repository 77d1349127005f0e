import random

import pytest

from crawler.db.write.records import ProxyBenchRecord, ProxyUseRecord
from crawler.db.write.writer import Writer
from proxies.standing import RESPONSE_TIME_WEIGHT
from tests.db.samples import DOMAIN, NOON, column, load_pools, pool, rows, run_sql


@pytest.mark.parametrize("batch_size", [3, 11, 40])
def test_batched_uses_add_up_as_they_would_one_by_one(engine, write, batch_size):
    [key] = pool(engine)
    rng = random.Random(1)
    outcomes = [*rng.choices([True, False, None], k=35), True, False, None, False, False]
    uses = [
        ProxyUseRecord(key, NOON + rng.randrange(99), outcome, rng.uniform(5, 900), 2**30)
        for outcome in outcomes
    ]
    for start in range(0, len(uses), batch_size):
        write(*uses[start : start + batch_size])
    average, *later = [use.response_ms for use in uses if use.success]
    for ms in later:
        average += (ms - average) * RESPONSE_TIME_WEIGHT
    [standing] = load_pools(engine)[DOMAIN]
    assert (standing.successes, standing.failures) == (outcomes.count(True), outcomes.count(False))
    assert standing.failures_in_a_row == 3
    assert standing.average_ms == pytest.approx(average)
    assert standing.last_used_at == max(use.used_at for use in uses)
    assert column(engine, "domain_proxies", "bytes_transferred") == [40 * 2**30]


def test_a_use_without_a_time_or_a_success_invents_neither(engine, write):
    [key] = pool(engine)
    assert write(ProxyUseRecord(key, success=False, response_ms=30_000)).rejected == 0
    [standing] = load_pools(engine)[DOMAIN]
    assert (standing.failures, standing.average_ms, standing.last_used_at) == (1, None, None)


def test_thousands_of_successes_in_one_batch_do_not_underflow(engine, write):
    [key] = pool(engine)
    assert write(*[ProxyUseRecord(key, NOON, True, 100)] * 5000).rejected == 0
    assert column(engine, "domain_proxies", "avg_response_time_ms") == [pytest.approx(100)]


def test_uses_of_a_deleted_assignment_touch_no_other(engine, write):
    [deleted] = pool(engine)
    run_sql(engine, "DELETE FROM domain_proxies")
    pool(engine)
    writer = write(ProxyUseRecord(deleted, NOON, False), ProxyBenchRecord(deleted, "dead", NOON))
    [row] = rows(engine, "domain_proxies")
    assert (writer.rejected, row.failure_count, row.is_active) == (0, 0, True)


def test_the_crawl_benches_an_assignment_and_brings_it_back(engine, write):
    [key] = pool(engine)

    def state():
        [row], [standing] = rows(engine, "domain_proxies"), load_pools(engine)[DOMAIN]
        return row.is_active, row.disabled_reason, standing.trial_at, standing.failed_trials

    write(ProxyBenchRecord(key, "5 failures", NOON), ProxyBenchRecord(key, "trial", NOON + 9, 1))
    assert state() == (False, "trial", NOON + 9, 1)
    write(ProxyBenchRecord(key, None))
    assert state() == (True, None, None, 0)


@pytest.mark.parametrize("reason", [None, "5 failures"])
def test_the_crawl_never_overrules_an_operator(engine, write, reason):
    [key] = pool(engine)
    run_sql(engine, "UPDATE domain_proxies SET is_active = false")
    write(ProxyBenchRecord(key, reason, NOON))
    assert load_pools(engine) == {DOMAIN: []}


def test_workers_add_to_each_others_counts(engine, opened, database_url):
    keys = pool(engine, 30)
    writers = [Writer(opened(database_url), max_wait=30) for _ in range(3)]
    for seed, writer in enumerate(writers):
        shuffled = random.Random(seed).sample(keys, len(keys))
        writer.submit([ProxyUseRecord(key, NOON, True, 10) for key in shuffled])
    for writer in writers:
        writer.close()
    assert column(engine, "domain_proxies", "success_count") == [3] * 30
