from crawler.transport.keep_alive import IDLE_LIFETIME, MOST_KEPT, KeptConnections


def test_only_so_many_connections_are_kept_and_unused_places_are_given_away():
    kept = KeptConnections(object, IDLE_LIFETIME)
    first = [kept.of(route, 4, 0) for route in range(1000)]
    assert sum(map(bool, first)) == MOST_KEPT // 4
    assert kept.of(0, 4, IDLE_LIFETIME) is first[0] and not kept.of(999, 4, IDLE_LIFETIME)
    later = [kept.of(route, 4, IDLE_LIFETIME + 1) for route in range(1000, 2000)]
    assert sum(map(bool, later)) == MOST_KEPT // 4 - 1
