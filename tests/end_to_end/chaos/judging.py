"""The verdict on a run, from the shops' logs and the database alone."""

from collections import Counter
from contextlib import closing
from itertools import pairwise

import psycopg2

# A request that was past its last check when its worker froze leaves as soon as that thaws.
_JUST_THAWED = 0.5


def violations(shops, database_url, thaws, delay):
    """Each promise, and the cases that break it."""
    wanted = set().union(*(shop.urls for shop in shops))
    pages, items, attempts = _rows(database_url)
    asked = Counter(shop.url(visit.path) for shop in shops for visit in shop.visits)
    return {
        "lost pages": sorted(wanted - pages.keys()),
        "lost items": sorted(wanted - items.keys()),
        "duplicate pages": list(pages - Counter(wanted)),
        "duplicate items": list(items - Counter(wanted)),
        "attempts that no shop saw": list(attempts - asked),
        "early requests": [
            pair for shop in shops for pair in early(shop, delay) if not _is_excused(pair, thaws)
        ],
        "requests outside their pool": [
            visit for shop in shops for visit in shop.visits if visit.peer not in shop.pool
        ],
    }


def early(shop, delay):
    return [(one, next_) for one, next_ in pairwise(shop.visits) if next_.at - one.at < delay]


def _is_excused(pair, thaws):
    return any(
        visit.worker == worker and 0 <= visit.at - at <= _JUST_THAWED
        for visit in pair
        for worker, at in thaws
    )


def _rows(database_url):
    with closing(psycopg2.connect(database_url)) as connection:
        cursor = connection.cursor()
        for rows in ("pages", "items", "attempts WHERE status IS NOT NULL"):
            cursor.execute(f"SELECT url FROM {rows}")
            yield Counter(url for (url,) in cursor)
