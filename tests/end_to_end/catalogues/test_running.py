"""Rounds under `watch`, after a kill, and among several workers."""

import signal
import threading
import time

from tests.end_to_end.catalogues.shops import (
    catalogue_visits,
    configure,
    forget_visits,
    moved,
    open_shop,
    prices,
    product_visits,
)
from tests.end_to_end.cluster.watching import once
from tests.support.cluster import Cluster
from tests.support.platform_shops import Fault, ShopifyShop, WooShop
from tests.support.replies import HANG, in_turn

WATCH = ("crawl", "site", "-a", "watch=1")
SECOND_PAGE = "/products.json?limit=250&page=2"


def rounds(shop):
    return sum("page=1&" in f"{v.path}&".replace("per_page", "") for v in catalogue_visits(shop))


def test_a_watch_has_a_round_for_each_interval_and_falls_back_when_it_must(project, web):
    crawled, listed = (
        open_shop(web, ShopifyShop, 40, lists_products=False),
        open_shop(web, WooShop, 40),
    )
    project.write("list.csv", "\n".join(["url", *map(listed.url, range(1, 31))]))
    configure(project, [(crawled, {})], {"recrawl": "1s"}, watchlist="list.csv")
    watch = project.start(*WATCH)

    def changes_to(price):
        return len(project.rows(f"SELECT id FROM changes WHERE new = '{price}'"))

    watch.wait_until(lambda: min(rounds(crawled), rounds(listed)) >= 2, "two rounds")
    crawled.articles[7].options[0].cents = listed.articles[7].options[0].cents = 999
    watch.wait_until(lambda: min(rounds(crawled), rounds(listed)) >= 4, "two more")
    watch.wait_until(lambda: changes_to("9.99") >= 2, "the catalogues' new prices")

    for shop in (crawled, listed):
        assert len(product_visits(shop)) <= 4 * rounds(shop)
        assert rounds(shop) <= time.time() - shop.site.visits[0].at + 2  # One in each second.
        shop.fault, shop.articles[8].options[0].cents = Fault.HTML, 888  # Maybe in mid-round.
    forget_visits(crawled, listed)
    watch.wait_until(
        lambda: (len(set(product_visits(crawled))), len(set(product_visits(listed)))) == (40, 30),
        "every page",
    )
    watch.wait_until(lambda: changes_to("8.88") >= 2, "the pages' new prices")
    watch.process.send_signal(signal.SIGTERM)
    assert "Traceback" not in watch.finish().output

    changes = project.export("changes")
    for shop in (crawled, listed):
        wanted = [(shop.path(7), "10.07", "9.99"), (shop.path(8), "10.08", "8.88")]
        assert moved(shop, changes) == wanted


def test_a_round_begins_again_after_a_stop_and_holds_for_the_rest_of_its_pass(project, web):
    shop = open_shop(web, ShopifyShop, 60, most_per_page=30)
    stopping = threading.Event()
    shop.site.pages[SECOND_PAGE] = in_turn(HANG, once(stopping, shop), shop)
    shop.site.pages["/collections/all"] = in_turn(HANG, shop)
    configure(project, [(shop, {})])
    for path, times, how in [
        (SECOND_PAGE, 1, signal.SIGKILL),
        (SECOND_PAGE, 2, signal.SIGTERM),
        ("/collections/all", 1, signal.SIGKILL),
    ]:
        run = project.start("crawl", "site", "-L", "INFO")
        run.wait_until(lambda p=path, n=times: shop.site.paths.count(p) == n, path)
        run.process.send_signal(how)
        if how is signal.SIGTERM:
            run.wait_until(lambda r=run: "Closing spider" in r.stderr, "the stop to begin")
            stopping.set()
        assert "Traceback" not in run.finish(status=None).output

    project.crawl()

    assert prices(shop, project.export("products")) == shop.prices()
    assert len(product_visits(shop)) == 3 and "/collections/all?page=3" in shop.site.paths


def test_one_worker_does_the_round_for_all_and_another_takes_over(project, web, redis, postgres):
    cluster = Cluster(project, redis, postgres.new_database())
    shop = open_shop(web, ShopifyShop, 100, most_per_page=50)
    shop.site.pages[SECOND_PAGE] = in_turn(HANG, shop)
    own = {"catalogue": "shopify", "sitemap": True, "recrawl": "1h", "request_delay": 0.02}
    cluster.configure({shop.site: own}, {"timeout": 2}, lease_timeout=1)
    first = cluster.start()
    first.wait_until(lambda: SECOND_PAGE in shop.site.paths, "the round")
    first.kill()
    cluster.configure({shop.site: own})  # Only the dead worker's time is to run out.
    for worker in [cluster.start(), cluster.start()]:
        worker.finish()
    assert len(product_visits(shop)) <= 6

    forget_visits(shop)
    shop.articles[7].options[0].cents = 999
    cluster.start().finish()

    assert rounds(shop) == 1 and len(product_visits(shop)) == 3
    assert moved(shop, project.export("changes")) == [(shop.path(7), "10.07", "9.99")]
    assert prices(shop, project.export("products")) == shop.prices()
