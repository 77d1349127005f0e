"""A catalogue that is wrong or not whole leaves the last word to the pages."""

from itertools import count

from tests.end_to_end.catalogues.shops import (
    catalogue_visits,
    configure,
    forget_visits,
    moved,
    open_shop,
    prices,
    product_visits,
    said,
    sources,
)
from tests.support.platform_shops import Fault, ShopifyShop, WooShop
from tests.support.replies import Reply, redirect

FAULTS = {
    Fault.EMPTY: (1, "is empty"),
    Fault.CUT: (2, "is cut short, at page 2"),
    Fault.REPEATING: (2, "repeats itself"),
    Fault.CAPPED: (2, "ends at the platform's limit"),
    Fault.HTML: (1, "is a web page"),
    Fault.MISSING: (1, "answers HTTP 404"),
}


def test_a_fault_removes_nothing_and_a_move_records_only_a_new_price(project, web):
    def small(kind):
        return open_shop(web, kind, 8, sized_every=4, most_per_page=5, lists_products=False)

    faulty = {fault: small(ShopifyShop) for fault in FAULTS}
    short, failing, leaving = small(WooShop), small(WooShop), small(ShopifyShop)
    refusing, trimmed, elsewhere = small(ShopifyShop), small(ShopifyShop), web.site()
    shops = [*faulty.values(), short, failing, leaving, refusing, trimmed]
    configure(project, [(shop, {}) for shop in shops], {"max_retries": 0, "cache_ttl": 0})
    project.cap_learned_delay()
    project.crawl()

    for fault, shop in faulty.items():
        shop.fault, shop.fault_from = fault, FAULTS[fault][0]
    short.fault, short.fault_from = Fault.EMPTY, 2
    failing.site.pages[catalogue_visits(failing)[0].path] = Reply(500)
    leaving.site.pages[catalogue_visits(leaving)[0].path] = redirect(elsewhere.url())
    refused = catalogue_visits(refusing)[1].path
    refusing.site.pages[refused] = Reply(429)
    trimmed.fault, trimmed.fault_from = Fault.EMPTY, 2
    for shop in shops:
        shop.articles[7].options[0].cents = 999
    run = project.crawl()

    assert all(FAULTS[fault][1] in said(shop, run) for fault, shop in faulty.items())
    assert "is cut short" in said(short, run) and "could not be fetched" in said(failing, run)
    assert "refused 3 times" in said(refusing, run) and "lacks 3 products" in said(trimmed, run)
    assert elsewhere.visits == []
    changes = project.export("changes")
    for shop in shops:
        assert moved(shop, changes) == [(shop.path(7), "10.07", "9.99")]
        shop.fault, shop.site.pages, shop.articles[6].options[0].cents = None, {}, 888

    project.crawl()

    changes, products = project.export("changes"), project.export("products")
    for shop in shops:
        assert moved(shop, changes)[:-1] == [(shop.path(6), "10.06", "8.88")]
        assert prices(shop, products) == shop.prices() and sources(shop, products) == {"catalogue"}


def test_the_pages_are_believed_until_the_catalogue_agrees_again(project, web):
    untaxed = open_shop(web, ShopifyShop, 8, catalogue_rate=1 / 1.2, lists_products=False)
    foreign = open_shop(web, WooShop, 8, catalogue_currency="USD", lists_products=False)
    forbidden = open_shop(web, ShopifyShop, 8, disallowed=["/products.json"])
    later, hurried, glitching = (open_shop(web, ShopifyShop, 8) for _ in range(3))
    guarded = open_shop(web, ShopifyShop, 4, lists_products=False)
    guarded.site.pages[guarded.path(1)] = guarded.site.pages[guarded.path(2)] = Reply(429)
    shops = [untaxed, foreign, forbidden, later, hurried, guarded]
    settings = [*((shop, {}) for shop in shops), (glitching, {"confirm_changes": True})]
    configure(project, settings, {"recrawl": "1h"})
    project.cap_learned_delay()

    run = project.crawl()

    products = project.export("products")
    for shop in (untaxed, foreign, forbidden):
        assert prices(shop, products) == shop.prices() and len(product_visits(shop)) == 8
        assert "catalogue" not in sources(shop, products)
    assert {row["currency"] for row in products} == {"EUR"}
    assert len(product_visits(guarded)) == 4 and sources(guarded, products) == {"catalogue"}
    assert "disagrees with the pages" in said(untaxed, run) and "USD" in said(foreign, run)
    assert "forbidden by robots.txt" in said(forbidden, run) and not catalogue_visits(forbidden)
    assert "disagrees with the pages" in project.run("why", untaxed.url(1)).stdout

    untaxed.catalogue_rate, foreign.catalogue_currency, later.catalogue_rate = 1, None, 0.5
    hurried.articles[2].options[0].cents = 900
    hurried.site.pages[hurried.path(2)] = _after_new_price(hurried, 2, 800)
    _glitch_once(glitching)
    run = project.crawl()

    products, changes = project.export("products"), project.export("changes")
    for shop in (*shops, glitching):
        assert prices(shop, products) == shop.prices()
        assert moved(shop, changes) == [(hurried.path(2), "10.02", "8.00")] * (shop is hurried)
    assert all(sources(shop, products) == {"catalogue"} for shop in (untaxed, foreign, hurried))
    assert "disagrees" in said(later, run)


def _after_new_price(shop, number, cents):
    def answer(visit):
        shop.articles[number].options[0].cents = cents
        return shop(visit)

    return answer


def _glitch_once(shop):
    """All prices are wrong in the catalogue and on the pages, until it is asked a second time."""
    path, asked = catalogue_visits(shop)[0].path, count()

    def answer(visit):
        step = {0: -100, 1: 100}.get(next(asked), 0)
        for article in shop.articles.values():
            article.options[0].cents += step
        return shop(visit)

    shop.site.pages[path] = answer


def test_a_price_that_changes_as_the_catalogue_breaks_down_is_recorded(project, web):
    shop = open_shop(web, WooShop, 8, lists_products=False)
    configure(project, [(shop, {"recrawl": "1h"})])
    project.crawl()
    wanted = []

    def break_down_at_the_first_check(visit):
        for number, article in shop.articles.items():
            if visit.path == shop.path(number) and not shop.fault:
                wanted.append((visit.path, f"10.0{number}", "8.88"))
                shop.fault, article.options[0].cents = Fault.HTML, 888
        return shop(visit)

    shop.site.fallback = break_down_at_the_first_check
    run = project.crawl()

    assert "disagrees with the pages" in said(shop, run)
    assert prices(shop, project.export("products")) == shop.prices()
    assert moved(shop, project.export("changes")) == wanted


def test_a_product_has_gone_only_when_its_page_agrees(project, web):
    shopify = open_shop(web, ShopifyShop, 12, most_per_page=4, lists_products=False)
    woo = open_shop(web, WooShop, 12, most_per_page=4, lists_products=False)
    configure(project, [(shopify, {"cache_ttl": 0}), (woo, {"recrawl": "1h"})])
    project.crawl()

    gone = {}
    for shop in (shopify, woo):
        gone[shop.origin] = shop.path(12)
        del shop.articles[12]
        shop.articles[11].in_catalogue = False
        shop.site.pages[catalogue_visits(shop)[1].path] = _after_hiding(shop, 1)
    forget_visits(shopify, woo)
    project.crawl()

    products, changes = project.export("products"), project.export("changes")
    for shop in (shopify, woo):
        assert moved(shop, changes) == [(gone[shop.origin], "200", "404")]
        assert prices(shop, products) == shop.prices()
        assert {shop.path(5), shop.path(11)} <= set(product_visits(shop))


def _after_hiding(shop, number):
    """Each later product shifts up, so that one is on neither page."""

    def answer(visit):
        shop.articles[number].in_catalogue = False
        return shop(visit)

    return answer


def test_a_wrong_platform_is_told_the_right_one_and_a_redirect_is_read_as_utf8(project, web):
    misnamed, missing, moving = (open_shop(web, ShopifyShop, 2) for _ in range(3))
    missing.fault, missing.fault_from = Fault.MISSING, 1
    moving.site.pages["/products.json?limit=250&page=1"] = redirect("/é".encode().decode("latin-1"))
    named = [(misnamed, "woocommerce"), (missing, "shopify"), (moving, "shopify")]
    configure(project, [(shop, {"catalogue": name}) for shop, name in named])

    run = project.crawl()

    assert "The shop looks like Shopify: try `catalogue: shopify`" in said(misnamed, run)
    assert prices(misnamed, project.export("products")) == misnamed.prices()
    assert "HTTP 404" in said(missing, run) and "looks like" not in said(missing, run)
    assert "/%C3%A9" in moving.site.paths
