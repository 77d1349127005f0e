from dataclasses import asdict
from decimal import Decimal

import pytest
from sqlalchemy import delete

from crawler.config.domains import Domains
from crawler.config.load import config_from
from crawler.config.price_rules import EventKind
from crawler.config.watchlist import WatchlistRow
from crawler.db.events.listed import judge_postponed
from crawler.db.listings.added import key_of_listed
from crawler.db.listings.causes import NoPrice, NoPriceCause
from crawler.db.listings.sync import store_watchlist
from crawler.db.models import NoticeRow
from crawler.db.sql.transactions import writing
from crawler.db.write.batch import store_batch
from crawler.db.write.listings import read_again
from crawler.db.write.records import ListedRecord, ProductsRecord
from tests.db.samples import DOMAIN, NOON, column, items, lamp, on_sqlite, page

HOOK = "https://hooks.example/s3cret"
IN, OUT = {"availability": "InStock"}, {"availability": "OutOfStock"}
FAILED = NoPrice(NoPriceCause.FAILED, "HTTP 500")


class Shop:
    """Each action returns the events that it caused, and keeps their payloads in `sent`."""

    def __init__(self, engine):
        self.engine, self.at = engine, NOON
        self.set_rules({})

    def set_rules(self, *rules):
        rules = [{"when": list(EventKind), "webhook": HOOK} | rule for rule in rules]
        self.domains = Domains(config_from({"alerts": {"rules": rules}}))
        self.rules = self.domains.config.alerts.rules

    def list(self, ours=30, *, target=None, currency="EUR", paths=("/",)):
        rows = [
            WatchlistRow(
                line=line,
                url=f"https://{DOMAIN}{path}",
                url_key=key_of_listed(f"https://{DOMAIN}{path}"),
                product="007",
                our_price=ours and Decimal(ours),
                currency=currency,
                target_price=target and Decimal(target),
                gtin=None,
                columns={},
            )
            for line, path in enumerate(paths, 2)
        ]
        store_watchlist(self.engine, self.domains, rows)
        return self.store()

    def visit(self, *products, path="/", no_page=None, **changes):
        self.at += 3600
        seen = {"content_hash": repr(products), "checked_at": self.at, "is_crawled": False}
        record = page(path, products=products, **seen | changes)
        key = key_of_listed(record.url)
        end = ListedRecord(url_key=key, url=record.url, at=self.at, stale_after=60, no_page=no_page)
        self.records = [end] if no_page else [record, end]
        return self.store(*self.records)

    def store(self, *records):
        with writing(self.engine) as connection:
            store_batch(connection, records, self.rules)
        if self.rules:
            judge_postponed(self.engine, self.rules)
        self.sent = column(self.engine, "notices", "payload")
        with writing(self.engine) as connection:
            connection.execute(delete(NoticeRow))
        return " ".join(sorted(each["event"] for each in self.sent))


@pytest.fixture
def shop(engine):
    return Shop(engine)


def test_a_state_that_lasts_is_one_event(shop):
    shop.list(30, target=25)
    assert shop.visit(lamp("31", **IN)) == ""
    assert shop.visit(lamp("30", **IN)) == "price_drop record_low"
    assert shop.visit(lamp("29.50", **IN)) == "price_drop record_low undercut"
    assert shop.sent[-1] | {"id": ""} == {
        "id": "",
        "event": "undercut",
        "product": "007",
        "name": "Lamp",
        "sku": "L1",
        "url": f"https://{DOMAIN}/",
        "domain": DOMAIN,
        "price": "29.50",
        "old_price": "30",
        "our_price": "30",
        "target_price": "25",
        "old_low": None,
        "currency": "EUR",
        "availability": "InStock",
        "at": "2030-01-01T15:00:00.000000+00:00",
    }
    assert shop.store(*shop.records) == ""
    assert shop.visit(lamp("24", **IN)) == "below_target price_drop record_low"
    assert shop.visit(lamp("24.00", **IN)) == ""
    assert shop.visit(lamp("32", **IN)) == "price_rise"
    assert shop.visit(lamp("24", **IN)) == "below_target price_drop undercut"


@on_sqlite
def test_only_an_offer_in_stock_undercuts_or_sets_a_record(shop):
    shop.list(30)
    assert shop.visit(lamp("29", **IN)) == "undercut"
    assert shop.visit(lamp("20", **OUT)) == "out_of_stock price_drop"
    assert shop.visit(lamp(None, **OUT)) == ""
    assert shop.visit(lamp("28", **IN)) == "back_in_stock price_rise record_low undercut"


@on_sqlite
def test_what_is_not_the_shops_doing_is_no_event(shop):
    shop.list(30)
    assert shop.visit(lamp("29")) == "undercut"
    for odd_visit in (
        lambda: shop.visit(no_page=FAILED),
        lambda: shop.visit(lamp(None)),
        lambda: shop.visit(lamp("5", name="Bulb", sku="B1")),
        lambda: shop.visit(lamp("20", currency="USD")),
    ):
        assert (odd_visit(), shop.visit(lamp("29"))) == ("", "")
    assert shop.visit(lamp("35"), rules_hash="new") == ""
    assert shop.visit(lamp("9"), rules_hash="newer") == ""
    assert shop.visit(no_page=FAILED) == ""
    assert shop.visit(lamp("10"), rules_hash="newer") == "price_rise"
    assert shop.visit(lamp("12"), rules_hash="newest") == ""
    assert shop.visit(lamp("11"), rules_hash="newest") == "price_drop record_low"


def test_raising_our_price_is_judged_once_the_shops_is_current(shop):
    shop.list(28)
    assert shop.visit(lamp("29")) == ""
    assert (shop.list(30), shop.list(31), shop.visit(lamp("29"))) == ("undercut", "", "")
    assert (shop.list(28), shop.visit(no_page=FAILED)) == ("", "")
    assert (shop.list(30), shop.list(31), shop.visit(lamp("29"))) == ("", "", "undercut")
    assert shop.list(31, target=30) == "below_target"


@on_sqlite
def test_a_stale_offer_undercuts_nobody(shop):
    shop.at = 1e9
    shop.list(28)
    assert (shop.visit(lamp("29")), shop.list(30), shop.visit(lamp("31"))) == ("", "", "price_rise")


@pytest.mark.parametrize(("other", "events"), [("EUR", "undercut"), ("GBP", "")])
def test_with_no_stated_currency_the_first_sight_waits_for_the_other_shops(shop, other, events):
    shop.list(30, currency=None, paths=("/", "/b"))
    assert shop.visit(lamp("29")) == ""
    assert shop.visit(lamp("40", currency=other), path="/b") == events
    assert all((each["price"], each["old_price"]) == ("29", None) for each in shop.sent)
    assert shop.visit(lamp("29")) == ""


@on_sqlite
def test_our_price_does_not_follow_a_shop_into_another_currency(shop):
    shop.list(30, currency=None)
    assert (shop.visit(lamp("31")), shop.visit(lamp("27", currency="GBP"))) == ("", "")


def test_reextract_repeats_nothing_but_may_give_a_first_price(shop):
    shop.list(30)
    assert shop.visit() == ""
    for price, events in (("29", "undercut"), ("28", "")):
        shop.store(
            page(products=[lamp(price)], checked_at=shop.at, rules_hash=price, is_crawled=False)
        )
        read_again(shop.engine, lambda domain: 60, shop.rules)
        assert shop.store() == events


@on_sqlite
def test_a_new_rule_does_not_replay_the_past(shop):
    shop.set_rules()
    assert (shop.list(28), shop.visit(lamp("31")), shop.visit(lamp("29")), shop.list(30)) == (
        "",
    ) * 4
    shop.set_rules({})
    assert (shop.list(30), shop.visit(lamp("29"))) == ("", "")


@on_sqlite
def test_percent_and_domains_narrow_a_rule_and_a_recipient_gets_an_event_once(shop):
    narrow = {"when": ["undercut", "price_drop"], "percent": "10%"}
    shop.set_rules(narrow, narrow | {"domains": DOMAIN}, {"domains": ["other.example"]})
    shop.list(30)
    assert shop.visit(lamp("29")) == ""
    assert shop.visit(lamp("27")) == "undercut"
    assert shop.visit(lamp("24.30")) == "price_drop"


def test_crawled_variants_have_events_and_a_listed_one_has_them_once(shop):
    def visit(small, large):
        return shop.visit(lamp(small), lamp(large, sku="L2", name="Large"), is_crawled=True)

    assert (visit("10", "20"), visit("10", "18"), visit("10", "19.5"), visit("10", "19")) == (
        "",
        "price_drop record_low",
        "price_rise",
        "price_drop",
    )
    shop.list(None)
    assert (visit("10", "19"), visit("11", "20")) == ("", "price_rise price_rise")
    assert {each["sku"]: each["product"] for each in shop.sent} == {"L1": "007", "L2": None}


@on_sqlite
@pytest.mark.parametrize("known_by", ["name", "gtin"])
def test_each_product_of_a_list_has_its_own_record(shop, known_by):
    def visit(**prices):
        products = (lamp(p, **{"sku": None, "name": None, known_by: k}) for k, p in prices.items())
        return shop.visit(*products, is_crawled=True, is_list=True)

    assert (visit(A="5", B="20"), visit(A="6", B="20")) == ("", "price_rise")
    assert visit(A="6", B="18") == "price_drop record_low"


@on_sqlite
def test_a_record_holds_across_a_move_to_another_sku_but_not_for_a_sibling(shop):
    def visit(source, **prices):
        rules = "/catalogue:reader/" if source == "catalogue" else "/reader/"
        products = [lamp(p, name=k, sku=k, price_source=source) for k, p in prices.items()]
        return shop.visit(*products, is_crawled=True, rules_hash=rules)

    for blue, red in (("8", "3"), ("10", "4")):
        visit("catalogue", B=blue, R=red)
    assert visit("json-ld", P="10", R="4") == ""
    assert visit("json-ld", P="9", R="4") == "price_drop"
    assert visit("json-ld", P="7", R="4") == "price_drop record_low"


def test_a_spiders_products_have_events(shop):
    def run(number, product):
        request = items(pass_number=number, at=NOON + number)
        return shop.store(ProductsRecord(request, "books", [asdict(product)]))

    assert run(1, lamp("10", availability="sold out")) == ""
    assert run(2, lamp("9", availability="3 left")) == "back_in_stock price_drop record_low"
    assert run(2, lamp("9", availability="3 left")) == ""
    assert run(3, lamp("5", availability="2 left", currency="USD")) == ""
