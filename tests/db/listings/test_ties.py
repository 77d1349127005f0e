"""A listing gives its own product's price, or none."""

import pytest

from crawler.db.listings.causes import NoPrice, NoPriceCause
from crawler.db.read.exports import export_rows
from crawler.db.write.listings import read_again
from tests.db.samples import column, lamp, page, rows

SMALL, LARGE = lamp("10", sku="S", gtin="04006381333931"), lamp("20", sku="L")


def history(shop):
    return [(str(row.price), row.is_change) for row in rows(shop.engine, "listing_prices")]


def test_it_keeps_one_history_through_a_rename_and_a_move(shop):
    shop.list(("007", "/old"))
    assert shop.answers == ["unvisited"]
    shop.visit("/old", lamp("10"))
    shop.visit("/old", lamp("10", name="Desk lamp"))
    shop.visit("/old", lamp("9", name="Desk lamp"), ends_at="/new")
    shop.list(("008", "/old"))
    assert shop.answers == ["9"]
    assert history(shop) == [("10", False), ("9", True)]


def test_it_keeps_its_variant_when_the_shop_reorders_or_drops_them(shop):
    shop.list(("007", "/p"))
    shop.visit("/p", LARGE, SMALL)
    shop.visit("/p", SMALL, LARGE)
    assert shop.answers == ["20"]
    exported = [
        (p["sku"], p["position"], p["listed_url"]) for p in export_rows(shop.engine, "products")
    ]
    assert exported == [("S", 0, None), ("L", 1, shop.url("/p"))]
    shop.visit("/p", SMALL)
    assert shop.answers == ["other_product"]
    shop.visit("/p", SMALL, LARGE)
    assert (shop.answers, history(shop)) == (["20"], [("20", False)])


def test_a_row_must_name_its_product_in_a_list(shop):
    shop.list(("a", "/api?page=1"), ("cup", "/api?page=1"), ("007", "/api?page=1"))
    shop.visit("/api?page=1", lamp("10", sku="A"), lamp(None, name="Cup"), is_list=True)
    assert shop.answers == ["10", "unreadable", "ambiguous"]
    shop.visit("/api?page=1", lamp(None, sku="A"), lamp("20", name="Cup"), is_list=True)
    assert shop.answers == ["unreadable", "20", "ambiguous"]


def test_our_code_or_gtin_picks_a_variant(shop):
    shop.list(("s", "/p"), ("L", "/p"))
    shop.visit("/p", LARGE, SMALL)
    assert shop.answers == ["10", "20"]
    shop.list(("007", "/q"), gtin="4006381333931")
    shop.visit("/q", LARGE, SMALL)
    assert shop.answers == ["10"]
    shop.list(("L", "/q"))
    assert shop.answers == ["unvisited"]
    shop.visit("/q", LARGE, SMALL)
    assert (shop.answers, history(shop)[-1]) == (["20"], ("20", False))


def test_another_variant_does_not_stand_in_for_the_one_with_our_gtin(shop):
    others = lamp("20", sku="L", gtin="4006381333948"), lamp("30", sku="XL", gtin="4006381333955")
    shop.list(("007", "/p"), ("008", "/p?size=L"), gtin="4006381333931")
    shop.visit("/p", *others)
    shop.visit("/p?size=L", *others)
    assert shop.answers == ["other_product", "20"]
    assert shop.listings[0].problem == "none of its 2 variants has the GTIN 4006381333931"
    shop.visit("/p", *others, SMALL)
    assert (shop.answers[0], sorted(history(shop))) == ("10", [("10", False), ("20", False)])


@pytest.mark.parametrize(
    ("listed", "ends_at", "answer"),
    [
        ("/retired", "/", "moved"),
        ("/retired", "/de-at/", "moved"),
        ("/?product=7", "/index.php", "moved"),
        ("/short", "/index.php?product=7", "5"),
        ("/", "/de/", "5"),
    ],
)
def test_a_first_visit_is_not_tied_to_what_a_home_page_features(shop, listed, ends_at, answer):
    shop.list(("007", listed))
    shop.visit(listed, lamp("5"), ends_at=ends_at)
    assert shop.answers == [answer]


@pytest.mark.parametrize(
    ("first", "then", "ends_at", "answer"),
    [
        (lamp("10"), [lamp("5", sku="T9", name="Toaster")], "/p", "other_product"),
        (lamp("10"), [lamp("5", sku="T9", name="Lamp shade")], "/successor", "other_product"),
        (lamp("10", sku=None), [lamp("5", sku=None, name="Toaster")], "/p", "other_product"),
        (lamp("10", sku=None), [lamp("5", sku=None, name="Lamp 2")], "/two", "other_product"),
        (lamp("10", sku=None), [lamp("5", sku=None, name="Lamp shade")], "/p", "other_product"),
        (lamp("10", sku=None), [lamp("10", sku=None, name="Desk lamp")], "/p", "10"),
        (lamp("10", sku=None), [lamp("5", sku=None, name="LAMP!")], "/p", "5"),
        (
            lamp("5", sku=None, name="Pan 28cm"),
            [lamp("5", sku=None, name="Pan 20cm")],
            "/p",
            "other_product",
        ),
        (lamp("10"), [lamp("5", sku="renumbered")], "/p", "5"),
        (lamp("10"), [], "/category", "moved"),
        (lamp("10"), [], "/p", "unreadable"),
        (lamp("10"), [lamp(None)], "/p", "unreadable"),
        (lamp("10"), [lamp(None, availability="OutOfStock")], "/p", "sold_out"),
    ],
)
def test_what_a_later_page_means(shop, first, then, ends_at, answer):
    shop.list(("007", "/p"))
    shop.visit("/p", first)
    shop.visit("/p", *then, ends_at=ends_at)
    assert shop.answers == [answer]


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("/p#variant=S", "10"),
        ("/old?sku=S", "10"),
        ("/p#/2-size-m", "ambiguous"),
        ("/old?variant=77", "ambiguous"),
        ("/old?id=77", "20"),
        ("/p#reviews", "20"),
    ],
)
def test_a_choice_of_variant_that_the_page_did_not_see(shop, path, answer):
    shop.list(("007", path))
    shop.visit(path, LARGE, SMALL, ends_at="/p")
    assert shop.answers == [answer]


def test_listing_a_url_anew_accepts_what_it_now_sells(shop):
    toaster = lamp("5", sku="T9", name="Toaster")
    shop.list(("007", "/p"))
    shop.visit("/p", lamp("10"))
    shop.visit("/p", toaster)
    shop.visit("/p", toaster, rules_hash="new")
    assert shop.listings[0].problem.startswith("it now sells Toaster (T9), not Lamp (L1); ")
    shop.list()
    shop.list(("007", "/p"))
    shop.visit("/p", toaster, rules_hash="new")
    assert (shop.answers, history(shop)) == (["5"], [("5", False)])


def test_a_failed_visit_keeps_the_last_price_and_its_time_but_not_as_current(shop):
    shop.list(("007", "/p"), ("008", "/q"))
    shop.visit("/q", lamp("7"))
    shop.visit("/p", lamp("10"))
    read_at = shop.at
    shop.visit("/p", no_page=NoPrice(NoPriceCause.FAILED, "HTTP 500"))
    assert shop.answers == ["failed", "stale"]
    assert (shop.listings[0].price, shop.listings[0].checked_at.timestamp()) == (10, read_at)


def test_a_corrected_reading_is_taken_over_and_is_no_change(shop):
    shop.list(("007", "/p"))
    shop.visit("/p", lamp("1099"), content_hash="same")
    corrected = lamp("10.99", sku="other", name="Light")
    same = {"content_hash": "same", "checked_at": shop.at, "is_crawled": False}
    shop.write(page("/p", products=[corrected], rules_hash="new", **same))
    read_again(shop.engine, shop.domains.stale_after)
    assert (shop.answers, history(shop)) == (["10.99"], [("10.99", False)])


def test_only_a_crawl_gives_a_page_a_schedule(shop):
    shop.list(("007", "/p"))
    shop.visit("/p", lamp("10"), recrawl=(60, 60))
    assert column(shop.engine, "pages", "next_visit_at") == [None]
    shop.visit("/p", lamp("10"), recrawl=(60, 60), is_crawled=True)
    shop.visit("/p", lamp("10"))
    assert column(shop.engine, "pages", "next_visit_at")[0].timestamp() == shop.at + 120
