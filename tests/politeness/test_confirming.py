import pytest

from crawler.politeness.confirming import Confirmation, hash_of_prices
from crawler.politeness.ticket import Look
from tests.db.samples import lamp

STORED = "old"


def outcome(*seen, **route):
    """Each of `seen` is a proxy's id and the price that it would be shown."""
    earlier = []
    for number, look in enumerate((Look(*each) for each in seen), 1):
        check = Confirmation(earlier, look, **route)
        is_held = look.prices != STORED and not check.is_confirmed
        if (ticket := check.next_ticket(is_held=is_held)) is None:
            return number, check.why_unconfirmed if is_held else look.prices
        earlier = ticket.looks
    raise AssertionError("it wants another look")


POOL = {"has_other_proxy": True}


@pytest.mark.parametrize(
    ("seen", "route", "looks", "result"),
    [
        ([(1, "old")], POOL, 1, "old"),
        ([(1, "new"), (2, "new")], POOL, 2, "new"),
        ([(1, "new"), (1, "new"), (2, "new")], POOL, 3, "new"),
        ([(1, "glitch"), (2, "old"), (1, "old")], POOL, 3, "old"),
        ([(1, "glitch"), (2, "new"), (1, "new")], POOL, 3, "new"),
        ([(1, "new"), (2, "old"), (1, "new")], POOL, 3, "set `country`"),
        ([(1, "new"), (2, "newer"), (1, "new")], POOL, 3, "set `country`"),
        ([(1, "new"), (1, "old"), (1, "new")], {"is_rotating": True}, 3, "set `country`"),
        ([(None, "new"), (None, "new")], {}, 2, "new"),
        ([(None, "glitch"), (None, "old")], {}, 2, "old"),
        ([(None, "a"), (None, "b"), (None, "c")], {}, 3, "from one visit to the next"),
    ],
)
def test_a_new_price_needs_the_look_before_it_to_agree(seen, route, looks, result):
    taken, stored_or_said = outcome(*seen, **route)
    assert taken == looks
    assert result in stored_or_said


def test_only_prices_count_and_not_their_order_or_spelling():
    small, large = lamp("10.0", sku="S"), lamp("20", sku="L")
    same = [lamp("20.00", sku="L", availability="InStock"), lamp("10", sku="S")]
    assert hash_of_prices([small, large]) == hash_of_prices(same)
    assert hash_of_prices([small]) != hash_of_prices([lamp("10.0", sku="S", currency="USD")])
