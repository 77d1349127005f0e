"""A listing stays tied to its product between a catalogue and a page."""

import pytest

from tests.db.samples import column, lamp, on_sqlite

PAGE, CATALOGUE = "/reader/", "/catalogue:reader/"


def variants(blue="10", red="12"):
    return lamp(blue, name="Lamp - Blue", sku="L-B"), lamp(red, name="Lamp - Red", sku="L-R")


@on_sqlite
@pytest.mark.parametrize(
    ("product", "shown", "answer"),
    [
        ("Lamp", [lamp("10", name="Acme lamp", sku="4711")], "10"),
        ("L-R", [lamp("10", name="Blue", sku=None), lamp("12", name="Red", sku=None)], "12"),
        ("L-R", [lamp("10", name="Acme lamp", sku="L")], "other_product"),
    ],
)
def test_there_and_back(shop, engine, product, shown, answer):
    shop.list((product, "/a"))
    shop.visit("/a", *variants(), rules_hash=CATALOGUE)
    first = shop.answers
    for _ in range(2):
        shop.visit("/a", *shown, rules_hash=PAGE)
        assert shop.answers == [answer]
    shop.visit("/a", *variants(), rules_hash=CATALOGUE)
    assert shop.answers == first and column(engine, "listing_prices", "is_change") == [False]


@on_sqlite
def test_a_new_price_across_a_move_is_the_shops_doing(shop, engine):
    shop.list(("Lamp", "/a"))
    shop.visit("/a", lamp("10", name="Acme lamp", sku="4711"), rules_hash=PAGE)
    shop.visit("/a", *variants(blue="9"), rules_hash=CATALOGUE)
    assert shop.answers == ["9"] and column(engine, "listing_prices", "is_change") == [False, True]


@on_sqlite
def test_the_catalogue_knows_better_which_variant_a_url_selects(shop):
    shop.list(("Lamp", "/a?colour=red"))
    shop.visit("/a?colour=red", lamp("10", name="Lamp", sku="L"), rules_hash=PAGE)
    shop.visit("/a?colour=red", *reversed(variants()), rules_hash=CATALOGUE)
    assert shop.answers == ["12"]
