import threading
from itertools import count

import pytest

from crawler.batching import BatchThread


@pytest.mark.parametrize(
    ("cpu_share", "jobs_per_linger", "size"),
    [(0.5, 10, 11), (1, 1, 2), (1, 10, 31), (1, 40, 81), (1, 100, 101)],
)
def test_a_batch_grows_only_when_cpu_is_short(monkeypatch, cpu_share, jobs_per_linger, size):
    monkeypatch.setattr("crawler.batching.process_time", count(0, cpu_share).__next__)
    batches, handled = [], threading.Event()

    def handle(batch):
        batches.append(batch)
        handled.set()

    def linger(seconds):
        for job in range(0 if batches else jobs_per_linger):
            thread.submit(job)

    thread = BatchThread("test", handle, linger=1)
    thread._closing.wait = linger
    thread.submit("first")
    assert handled.wait(60)
    thread.close()

    assert [len(batch) for batch in batches] == [size]
