"""`doctor` and the capacity warning point out a shop that has a catalogue."""

import re
import signal

from tests.support.platform_shops import Fault, ShopifyShop, WooShop, kettles
from tests.support.replies import Reply, robots


def hints(output):
    return sorted(line for line in output.splitlines() if "catalogue: true" in line)


def test_doctor_asks_for_one_page_until_some_are_cached(web, project):
    shopify = ShopifyShop(kettles(1)).serve(web)
    woo = WooShop(kettles(1), folder="/store").serve(web)
    barred = ShopifyShop(kettles(1), disallowed=["/products.json"]).serve(web)
    private = ShopifyShop(kettles(1), disallowed=["/$"]).serve(web)
    plain = web.catalogue(1, {"/robots.txt": robots()})
    sites = {shopify: {"request_delay": 0.2}, woo: {"start_urls": [woo.url("/store/")]}}
    declined = ShopifyShop(kettles(1)).serve(web)
    project.configure(sites | {barred: {}, private: {}, plain: {}, declined: {"catalogue": False}})
    said = hints(project.run("doctor", status=3).stdout)
    assert len(said) == 2
    for site, platform in ((shopify, "Shopify"), (woo, "WooCommerce")):
        [line] = [line for line in said if f"under domains.{site.host}," in line]
        assert line.startswith("note") and f"{site.host} runs on {platform}" in line
    assert shopify.paths == plain.paths == ["/robots.txt", "/"] and shopify.gaps[0] >= 0.2
    assert private.paths == declined.paths == ["/robots.txt"]

    project.configure(sites | {barred: {}, plain: {}}, {"follow": False})
    project.crawl()
    shopify.visits.clear()
    said = [line.partition(", and `follow: false`")[0] for line in said]
    assert hints(project.run("doctor", "--offline").stdout) == said
    assert hints(project.run("doctor").stdout) == said
    assert shopify.paths == ["/robots.txt"]


def test_doctor_asks_nothing_more_of_a_shop_that_refuses_its_page(web, project):
    site = ShopifyShop(kettles(1)).serve(web, {"/": Reply(429)})
    other = web.site(host=site.host)
    project.configure({site: {"start_urls": [site.url(), other.url()]}})
    assert "refused a page" in project.run("doctor").stdout
    assert (site.paths, other.paths) == (["/robots.txt", "/"], [])


def test_a_first_watch_that_cannot_keep_up_names_the_catalogue(web, project):
    crawled, listed = ShopifyShop(kettles(3)), WooShop(kettles(3))
    barred = ShopifyShop(kettles(3), disallowed=["/products.json"]).serve(web)
    crawled_site, listed_site = crawled.serve(web), listed.serve(web)
    project.write("list.csv", "\n".join(["url", *map(listed.url, listed.articles)]))
    pace = {"recrawl": 0.2, "request_delay": 0.1}
    project.configure([crawled_site, barred], pace, watchlist="list.csv")
    run = project.start("crawl", "site", "-a", "watch=1")
    run.wait_until(lambda: run.output.count("cannot keep") == 4, "the warnings")
    run.process.send_signal(signal.SIGTERM)
    said = "\n".join(hints(run.finish(None).output))
    assert f"{crawled_site.host} cannot keep its recrawl interval" in said
    assert "fewer pages. The shop runs on Shopify" in said and f"{barred.host} " not in said
    assert f"{listed_site.host} cannot keep its interval page by page, but it runs on Woo" in said
    assert not any(map(crawled.is_catalogue, crawled_site.paths))


def test_with_a_catalogue_the_sums_count_its_requests(web, project):
    roomy, tight = (ShopifyShop(kettles(size), lists_products=False) for size in (40, 300))
    listed = WooShop(kettles(6), fault=Fault.HTML)
    sites = {roomy.serve(web): {"sitemap": True}, tight.serve(web): {"recrawl": 0.05}}
    listed_site, (roomy_site, tight_site) = listed.serve(web), sites
    project.configure([roomy_site], {"sitemap": True, "recrawl": "1h"})
    project.crawl()  # Its 40 stored pages are no reason to warn once the catalogue is on.

    project.write("list.csv", "\n".join(["url", *map(listed.url, listed.articles)]))
    sites[listed_site] = {"start_urls": [], "recrawl": 0.1}
    pace = {"catalogue": True, "recrawl": 0.5, "request_delay": 0.02}
    project.configure(sites, pace, watchlist="list.csv")
    warned = re.findall(
        r"(\S+) cannot keep its recrawl interval: (.*?) every", project.crawl().stderr
    )
    assert dict(warned) == {
        tight_site.host: "7 catalogue requests",
        listed_site.host: "2 catalogue requests and 6 pages",
    }
