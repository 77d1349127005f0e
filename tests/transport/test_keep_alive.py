from crawler.transport.keep_alive import IDLE_LIFETIME, MOST_KEPT, KeepAliveBudget


def test_only_so_many_connections_are_kept_and_unused_places_are_given_away():
    budget = KeepAliveBudget()
    assert sum(budget.allows(route, 4, 0) for route in range(1000)) == MOST_KEPT // 4
    assert budget.allows(0, 4, IDLE_LIFETIME) and not budget.allows(999, 4, IDLE_LIFETIME)
    later = [budget.allows(route, 4, IDLE_LIFETIME + 1) for route in range(1000, 2000)]
    assert sum(later) == MOST_KEPT // 4 - 1
