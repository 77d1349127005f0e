"""A catalogue stands for its product pages, by the same rules as any request."""

import json
from dataclasses import replace

from crawler.extraction.catalogues.platforms import Catalogue, Platform
from tests.end_to_end.catalogues.shops import (
    catalogue_visits,
    configure,
    forget_visits,
    moved,
    of,
    open_shop,
    prices,
    product_visits,
    said,
    sources,
)
from tests.support.platform_shops import ShopifyShop, WooShop, kettles
from tests.support.replies import Reply, page, with_etag

PICKY = """
from scrapy.exceptions import DropItem

class Picky:
    def process_item(self, item):
        for product in item.products:
            product["brand"] = "Ours"
            if product["sku"] == "K1":
                raise DropItem("unwanted")
            if (product["sku"], product["price_source"]) == ("K2", "catalogue"):
                raise ValueError("needs the text")
        return item
"""


def test_hundreds_of_prices_cost_a_few_requests_and_have_the_usual_history(project, web, tinyproxy):
    shopify = open_shop(web, ShopifyShop, 300, sized_every=100)
    woo = open_shop(web, WooShop, 200, sized_every=100)
    forms = ["/collections/all/products/kettle-1", "/products/kettle-100?variant=11002", "/about"]
    shopify.site.pages["/links"] = page(links=[*forms, "/products/kettle-2?_pos=1&_sid=a"])
    shopify.lists_products, hook = False, web.site(fallback=Reply())
    starts = [shopify.url(3), shopify.site.url("/links")]
    own = {"start_urls": starts, "sitemap": True, "cookies": {"country": "DE"}}
    rules = [{"when": "price_drop", "webhook": hook.url()}]
    fetcher = {"recrawl": "1h", "headers": {"Accept-Language": "de"}}
    configure(project, [(shopify, own), (woo, {})], fetcher, alerts={"rules": rules})
    project.import_proxies([tinyproxy().url], shopify.site)

    run = project.crawl()

    products, attempts = project.export("products"), project.export("attempts")
    for shop in (shopify, woo):
        assert prices(shop, products) == shop.prices()
        assert {row["url"] for row in of(shop, products)} == set(map(shop.url, shop.articles))
        assert {(r["currency"], r["price_source"]) for r in of(shop, products)} == {
            ("EUR", "catalogue")
        }
        assert len(product_visits(shop)) <= 4 and len(of(shop, attempts)) == len(shop.site.visits)
    assert "/about" in shopify.site.paths and woo.site.paths.count("/") == 1
    assert all(row["proxy"] for row in of(shopify, attempts))
    sent = {(v.headers["Accept-Language"], v.headers["Cookie"]) for v in catalogue_visits(shopify)}
    assert sent == {("de", "country=DE")}
    assert "its Shopify catalogue gave the prices of 300 products" in said(shopify, run)

    checked_first = set(product_visits(shopify))
    forget_visits(shopify, woo)
    shopify.articles[300].options[1].cents = woo.articles[200].options[1].cents = 999
    project.crawl()

    changes = project.export("changes")
    assert moved(shopify, changes) == [(shopify.path(300), "18.00", "9.99")]
    assert moved(woo, changes) == [(woo.path(200), "17.00", "9.99")]
    assert len(shopify.site.visits) <= 15 and shopify.path(300) in product_visits(shopify)
    assert set(product_visits(shopify)) - checked_first - {shopify.path(300)}
    assert sorted(json.loads(each.body)["sku"] for each in hook.visits) == ["K200-M", "K300-M"]
    [change] = of(shopify, changes)
    evidence = project.run("evidence", change["id"], "--body").stdout
    assert '"9.99"' in evidence and len(json.loads(evidence)["records"]) == 1
    why = project.run("why", woo.url(5)).stdout
    assert "WooCommerce catalogue gave" in why and "it stands for this page" in why


def test_a_cache_hit_is_no_observation_and_a_304_is_one(project, web):
    shop = open_shop(web, ShopifyShop, 20, lists_products=False)
    first = "/products.json?limit=250&page=1"
    shop.site.pages[first] = lambda visit: with_etag(shop(visit), '"1"')
    configure(project, [(shop, {})])
    project.crawl("-o", "items.jsonl")
    before = project.export("products")
    assert len((project.folder / "items.jsonl").read_text().splitlines()) == 21

    forget_visits(shop)
    project.crawl()
    assert shop.site.page_paths == [] and project.export("products") == before

    project.crawl("-a", "refresh=1")
    after = project.export("products")
    assert [visit.status for visit in shop.site.visits_to(first)] == [304]
    assert min(row["checked_at"] for row in after) > max(row["checked_at"] for row in before)


def test_a_304_hides_no_further_page_and_pipelines_have_their_say(project, web):
    shop = open_shop(web, WooShop, 100, lists_products=False)
    project.write("picky.py", PICKY)
    configure(project, [(shop, {"recrawl": "1h"})])
    crawl = ("-s", 'ITEM_PIPELINES={"picky.Picky": 1}')
    first = Catalogue(Platform.WOOCOMMERCE, shop.site.url("/wp-json/")).page_url(1)
    shop.site.pages[first.removeprefix(shop.origin)] = lambda v: with_etag(shop(v), '"1"')
    project.crawl(*crawl)
    shop.articles = kettles(101)
    project.crawl(*crawl)

    products = {row["sku"]: row for row in project.export("products")}
    assert products.keys() == shop.prices().keys() - {"K1"}
    assert {row["brand"] for row in products.values()} == {"Ours"}
    assert [sku for sku, row in products.items() if row["price_source"] != "catalogue"] == ["K2"]


def test_the_domains_other_settings_keep_their_meaning(project, web):
    narrowed, capped, with_fields, unfollowed = (open_shop(web, WooShop, 9) for _ in range(4))
    narrowed.disallowed = [narrowed.path(3)]
    capped.articles = kettles(250)
    neither = web.catalogue(2)
    settings = {
        narrowed.site: {"deny": ["kettle-2"], "follow": ["kettle-[1-4]"]},
        capped.site: {"max_pages": 20},
        with_fields.site: {"fields": {"heading": {"css": "h1"}}, "follow": False},
        unfollowed.site: {"follow": False},
        neither: {},
    }
    project.configure(settings, {"catalogue": True, "recrawl": "1h"})

    project.crawl()
    assert len(catalogue_visits(capped)) == 1 and len(capped.site.page_paths) == 5
    run = project.crawl()

    products = project.export("products")
    assert set(prices(narrowed, products)) == {"K1", "K4"}
    assert len(of(capped, products)) == 20
    assert {r["fields"]["heading"] for r in of(with_fields, products)} == {
        f"Kettle {number}" for number in range(1, 10)
    }
    assert "only lists the pages, since `fields`" in said(with_fields, run)
    assert sources(unfollowed, products) == {"catalogue"}
    assert all(row["is_watched"] for row in of(unfollowed, products))
    assert sorted(neither.page_paths) == sorted([*neither.pages] * 2)
    assert f"{neither.host}: its catalogue was not found" in run.output


def test_a_watchlist_takes_the_cheaper_way_and_stores_nothing_else(project, web):
    few, many, thin = (open_shop(web, ShopifyShop, 600, sized_every=10) for _ in range(3))
    woo, old = open_shop(web, WooShop, 600, sized_every=10), open_shop(web, WooShop, 300)
    old.site.fallback = lambda visit: old(replace(visit, path=visit.path.replace("slug=", "x=")))
    thin.most_per_page = 20
    listed = [
        *map(few.url, (1, 2, 3)),
        *map(many.url, range(1, 600, 10)),
        f"{many.url(20)}?variant={many.articles[20].options[2].id}",
        many.site.url("/collections/sale/products/kettle-2"),
        *map(thin.url, range(591, 599)),
        *map(woo.url, range(1, 600, 10)),
        *map(old.url, range(280, 300)),
        f"{woo.url(20)}?attribute_pa_size=large",
    ]
    project.write("list.csv", "\n".join(["product,url", *(f"{u},{u}" for u in listed)]))
    project.configure([], {"catalogue": True}, watchlist="list.csv")
    assert f"{len(listed)} of {len(listed)} listed URLs have a price" in project.crawl().output
    assert (len(few.site.page_paths), len(thin.site.page_paths)) == (3, 8 + 2)

    forget_visits(few, many, thin, woo, old)
    many.articles[20].options[2].cents = woo.articles[20].options[2].cents = 999
    project.crawl()

    assert (len(few.site.page_paths), len(thin.site.page_paths)) == (3, 8)
    assert all(len(shop.site.page_paths) <= 8 for shop in (many, woo, old))
    assert not any("slug=" in v.path for v in catalogue_visits(old))
    assert all("slug=" in v.path or "parent=" in v.path for v in catalogue_visits(woo))
    assert {row["url"] for row in project.export("pages")} == set(listed)
    report = map(json.loads, project.run("report", "--json").stdout.splitlines())
    offers = {row["product"]: row["lowest_price"] or row["offers"][0]["price"] for row in report}
    assert [offers[url] for url in listed if "?" in url] == ["9.99", "9.99"]
    assert offers[many.url(11)] == offers[woo.url(11)] == "10.11"
