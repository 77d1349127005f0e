"""The table follows the watchlist, hands out each visit once, and counts the prices."""

import pytest

from crawler.config.load import config_from
from crawler.db.control.forgetting import Target, delete_rows, forget_added, listed_keys_leading_to
from crawler.db.control.orders import add_urls, added_urls
from crawler.db.listings import schedule
from crawler.db.listings.added import add_listings, key_of_listed, remove_listing
from crawler.db.listings.causes import NoPrice, NoPriceCause
from crawler.db.read.exports import export_rows
from crawler.db.sql.columns import utc
from crawler.errors import BadInput
from crawler.monitoring.alerts.watchdog import Watchdog
from crawler.monitoring.coverage import coverage_lines
from tests.db.samples import DOMAIN, column, lamp, rows


def claimed(shop, visited_by):
    due = schedule.claim_due(shop.engine, DOMAIN, shop.at, visited_by)
    return [each.url.rpartition("/")[2] for each in due]


def watched(shop):
    return {row["listed_url"]: row["is_watched"] for row in export_rows(shop.engine, "products")}


def test_a_removed_row_keeps_its_history_and_is_marked(shop):
    shop.list(("A", "/a"), ("B", "/b"))
    shop.visit("/a", lamp("10"), ends_at="/moved")
    shop.visit("/b", lamp("20"))
    revision = schedule.revision(shop.engine)
    shop.list(("A", "/a"), ("B", "/b"))
    assert schedule.revision(shop.engine) == revision
    shop.list(("B", "/b"))
    assert schedule.revision(shop.engine) > revision
    assert watched(shop) == {shop.url("/a"): False, shop.url("/b"): True}
    assert claimed(shop, shop.at) == ["b"]
    shop.list(("A", "/a"), ("B", "/b"))
    assert (claimed(shop, 0), len(rows(shop.engine, "listing_prices"))) == (["a"], 2)


def test_a_url_is_claimed_once_until_its_visit_ends(shop):
    shop.list(("A", "/a"), ("A2", "/a"), ("B", "/b"), ("C", "/c"))
    shop.visit("/b", lamp("10"))
    assert claimed(shop, shop.at - 1) == ["a", "c"]
    assert claimed(shop, shop.at) == ["b"]
    assert claimed(shop, shop.at) == []
    shop.visit("/a", lamp("10"))
    assert len(schedule.claim_again(shop.engine, DOMAIN, shop.at, shop.at - 1, most=1)) == 1
    assert claimed(shop, shop.at) == ["a"]


def test_coverage_names_each_missing_price(shop):
    shop.list(*((name.upper(), f"/{name}") for name in "abcde"))
    shop.visit("/a", lamp("10"))
    shop.visit("/b", no_page=NoPrice(NoPriceCause.GONE, "the page is gone: HTTP 404"))
    shop.visit("/c", lamp("10"))
    claimed(shop, 0)
    shop.visit("/d", lamp("10"))
    halt = NoPrice(NoPriceCause.HALTED, f"{DOMAIN} is halted: 5 refusals in a row")
    schedule.note_held_up(shop.engine, {DOMAIN: halt})
    first, *named = coverage_lines(shop.engine, utc(shop.at), [DOMAIN])
    assert first.startswith("2 of 5 listed URLs have a price; ")
    assert all(cause in first for cause in ("1 stale", "1 gone", "1 on a halted domain"))
    assert named == [
        f"  {shop.url('/a')} (A): it is stale: last read 2030-01-01 13:00 UTC",
        f"  {shop.url('/b')} (B): the page is gone: HTTP 404",
        f"  {shop.url('/e')} (E): {DOMAIN} is halted: 5 refusals in a row",
    ]


def test_prices_last_until_their_next_visit_when_the_interval_grows(shop):
    shop.list(("A", "/a"), ("B", "/b"))
    shop.visit("/a", lamp("10"))
    shop.at += 7200
    answers = []
    for stale_after in ({"other.example": 9000}, {DOMAIN: 7000}, {DOMAIN: 9000}, {DOMAIN: 1}):
        schedule.postpone_staleness(shop.engine, stale_after)
        answers.append(shop.answers[0])
    assert answers == ["stale", "stale", "10", "10"]


def test_an_open_alert_tells_of_each_further_missing_price_but_not_of_flapping(shop, caplog):
    watchdog = Watchdog(config_from({}), shop.engine, lambda: shop.at)
    gone = NoPrice(NoPriceCause.GONE, "the page is gone: HTTP 404")
    shop.list(*((name, f"/{name}") for name in "abc"))
    told = []
    for name, has_price in zip("abccccbb", (0, 0, 0, 1, 0, 1, 1, 0), strict=True):
        shop.visit(f"/{name}", lamp("10"), no_page=None if has_price else gone, stale_after=1e6)
        caplog.clear()
        watchdog.evaluate(), watchdog.evaluate()
        told.append(sum("Alert missing_prices" in message for message in caplog.messages))
    assert told == [1, 1, 1, 0, 0, 0, 0, 1]
    assert "2 gone" in caplog.text and column(shop.engine, "alerts", "extent") == [2]


def test_an_added_listing_outlasts_edits_and_follows_its_products_price(shop):
    shop.list(("A", "/a"))
    urls = [shop.url("/a"), shop.url("/b"), shop.url("/b#top")]
    in_file, added, again = add_listings(shop.engine, shop.domains, urls, "A")
    assert (in_file.line, added.line, added.our_price, again.id) == (2, None, 30, added.id)
    with pytest.raises(BadInput, match="row 2 of the watchlist"):
        remove_listing(shop.engine, in_file.id)
    shop.list(("A", "/c"), our_price=25)
    assert [(each.our_price, each.is_watched) for each in shop.listings][-1] == (25, True)
    assert remove_listing(shop.engine, added.id)
    assert claimed(shop, shop.at) == ["c"]


def test_a_page_is_traced_to_the_listings_that_redirect_to_it(shop):
    shop.list(("A", "/a"), ("B", "/b"))
    shop.visit("/a", lamp("10"), ends_at="/moved")
    shop.visit("/b", lamp("20"))
    a, b = (key_of_listed(shop.url(path)) for path in ("/a", "/b"))
    assert listed_keys_leading_to(shop.engine, Target(DOMAIN, shop.url("/moved"))) == {a}
    assert listed_keys_leading_to(shop.engine, Target(DOMAIN)) == {a, b}
    assert not listed_keys_leading_to(shop.engine, Target("other.example"))


def test_forgetting_a_url_or_a_domain(shop):
    add_urls(shop.engine, [shop.url("/start"), "https://other.example/"])
    add_listings(shop.engine, shop.domains, [shop.url("/a"), shop.url("/b")])
    for price in ("10", "11"):
        shop.visit("/a", lamp(price), ends_at="/moved", body=b"a" + price.encode())
        shop.visit("/b", lamp(price + "0"), body=b"b" + price.encode())
    one = Target(DOMAIN, shop.url("/a"))
    assert forget_added(shop.engine, one) == 1
    assert watched(shop) == {shop.url("/a"): False, shop.url("/b"): True}
    assert delete_rows(shop.engine, one) == {"pages": 1, "products": 1, "changes": 1, "listings": 1}
    assert column(shop.engine, "changes", "url") == [shop.url("/b")]
    assert (len(rows(shop.engine, "bodies")), len(rows(shop.engine, "listing_prices"))) == (1, 2)
    assert forget_added(shop.engine, Target(DOMAIN)) == 2
    assert [url for _, url in added_urls(shop.engine)] == ["https://other.example/"]
    delete_rows(shop.engine, Target(DOMAIN))
    assert not any(rows(shop.engine, name) for name in ("pages", "bodies", "listing_prices"))
