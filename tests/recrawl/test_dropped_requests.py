from types import SimpleNamespace

from crawler.frontier.interface import QueueEntry
from crawler.recrawl.dropped_requests import DroppedRequests
from tests.support.coroutines import run


def test_what_is_put_back_has_keys_by_which_a_repeat_after_a_failover_is_known():
    added = []
    dropped = DroppedRequests(SimpleNamespace(add=added.append))
    entry = QueueEntry("a.test", 7, b"{}", 3)
    for each in (entry, QueueEntry("b.test", 8, b"{}")):
        dropped.keep(each)
    seed = dropped.as_seed(["a.test", "c.test"])
    run(seed())
    run(seed())
    dropped.keep(entry)
    run(dropped.as_seed(["a.test"])())

    first, repeat, later = added
    assert first == repeat == QueueEntry("a.test", first.key, b"{}", 3)
    assert len({entry.key, first.key, later.key}) == 3
