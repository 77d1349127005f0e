"""A crawl of a watchlist asks for exactly its URLs, and accounts for each."""

import json
import signal
import time
from itertools import pairwise

from crawler.config.domains import Domains
from crawler.config.load import config_from
from crawler.db.control.orders import add_urls
from crawler.db.listings.added import add_listings
from tests.support.loopback import wait_until
from tests.support.replies import (
    Reply,
    challenge,
    content,
    page,
    rate_limited,
    redirect,
    robots,
)
from tests.support.shop_pages import notice, product


def watch(project, *urls, sites=(), fetcher=None, **top_level):
    lines = ["product,url", *(f"P{number},{url}" for number, url in enumerate(urls))]
    project.write("list.csv", "\n".join(lines))
    project.configure(sites, fetcher, watchlist="list.csv", **top_level)


def status(project):
    return json.loads(project.run("status", "--json", status=None).stdout)


def causes(shown):
    return {each["url"]: each["cause"] for each in shown["coverage"]["unpriced"]}


def test_each_run_asks_for_every_listed_url_and_no_other(project, web):
    other = web.site({"/there": product("7.00", links=["/more"])})
    priced = {
        "/a": product(links=["/more"]),
        "/old": redirect("/a", 301),
        "/away": redirect(other.url("/there")),
    }
    unpriced = {
        "/404": (Reply(404), "gone"),
        "/soft": (notice("Page not found"), "gone"),
        "/private": (product(), "disallowed"),
        "/members": (Reply(403), "forbidden"),
        "/article": (page(links=["/more"]), "unreadable"),
        "/retired": (redirect("/article"), "moved"),
        "/loop": (redirect("/loop"), "moved"),
        "/file": (content(b"%PDF-1.4\0\0", "application/pdf"), "skipped"),
    }
    pages = priced | {path: reply for path, (reply, _) in unpriced.items()}
    shop = web.site(pages | {"/robots.txt": robots("Disallow: /private")})
    watch(project, *map(shop.url, pages), fetcher={"max_pages": 2})
    for run in (1, 2):
        output = project.crawl().output
        assert len(shop.visits_to("/old")) == len(shop.visits_to("/404")) == run
        assert other.page_paths == ["/there"] * run
    assert "/more" not in shop.paths
    assert "3 of 11 listed URLs have a price" in output
    assert f"{shop.url('/private')} (P5): robots.txt disallows it" in output
    shown = status(project)
    assert causes(shown) == {shop.url(path): cause for path, (_, cause) in unpriced.items()}
    assert [alert["kind"] for alert in shown["alerts"]] == ["missing_prices"]
    exported = {row["url"]: row["listed_url"] for row in project.export("products")}
    assert exported == {shop.url("/a"): shop.url("/a"), other.url("/there"): shop.url("/away")}
    why = project.run("why", shop.url("/away")).stdout
    assert "Lamp (SKU L1): 7.00 EUR (from json-ld)" in why and "P2, row 4 of the watchlist" in why
    for led_to in (other.url("/there"), other.host):
        assert "row 4" in project.run("forget", led_to, "--delete", status=2).stderr

    watch(project, shop.url("/a"))
    assert "1 of 1 listed URL has a price." in project.crawl().output
    assert status(project)["ok"]
    assert "row 2" in project.run("forget", shop.url("/a"), "--delete", status=2).stderr
    assert "Deleted" in project.run("forget", other.host, "--delete").stdout
    assert [each["domain"] for each in status(project)["domains"]] == [shop.host]
    assert [row["url"] for row in project.export("products")] == [shop.url("/a")]


def test_a_halt_or_failure_leaves_no_price_current_and_the_next_run_asks_once(project, web):
    project.cap_learned_delay()
    good = {f"/{number}": product() for number in range(8)}
    shop, failing = web.site(good), web.site(good)
    urls = [*map(shop.url, good), failing.url("/0"), failing.url("/1")]
    watch(project, *urls, fetcher={"challenge_backoff": 0.01, "max_retries": 0})
    project.crawl()
    shop.pages, shop.fallback = {"/robots.txt": Reply(404), "/0": product()}, challenge()
    failing.pages["/0"] = Reply(500)
    assert "2 of 10 listed URLs have a price" in project.crawl(status=3).output
    assert {"halted", "failed"} == set(causes(status(project)).values())
    shop.pages, failing.pages = good, good
    shop.visits.clear(), failing.visits.clear()
    assert "10 of 10 listed URLs have a price" in project.crawl().output
    assert (sorted(shop.page_paths), failing.page_paths) == (sorted(good), ["/1", "/0"])


def test_a_long_pause_is_given_as_the_reason(project, web):
    shop = web.site({"/robots.txt": Reply(404)}, fallback=rate_limited(3600))
    watch(project, shop.url("/a"), shop.url("/b"))
    output = project.crawl(status=3).output
    assert "0 of 2 listed URLs have a price; 2 on a paused domain" in output
    assert f"(P1): {shop.host} is paused: rate_limited: HTTP 429" in output


def test_a_redirect_does_not_lead_out_of_the_pool(project, web, tinyproxy):
    other = web.site(fallback=product())
    shop = web.site({"/away": redirect(other.url())})
    watch(project, shop.url("/away"))
    project.import_proxies([tinyproxy().url], shop)
    assert f"{other.host} has no pool" in project.crawl().output
    assert other.visits == []


def test_a_watch_asks_at_each_interval_and_leaves_a_shops_own_crawl_alone(project, web):
    crawled = web.site({"/": page(links=["/p"]), "/p": product(links=["/q"]), "/q": product()})
    listed = web.site({"/old": redirect("/new", 301), "/new": product(links=["/more"])})
    urls = crawled.url("/p"), listed.url("/old"), listed.url("/late")
    watch(project, *urls, sites=[crawled], fetcher={"recrawl": "0.5s"})
    run = project.start("crawl", "site", "-a", "watch=1")
    run.wait_until(lambda: len(listed.visits_to("/late")) >= 2, "a second try")
    listed.pages["/late"] = product()
    run.wait_until(lambda: len(listed.visits_to("/late")) >= 5, "further visits")
    run.process.send_signal(signal.SIGTERM)
    assert "3 of 3 listed URLs have a price" in run.finish().output
    visits = listed.visits_to("/old")
    assert min(b.at - a.at for a, b in pairwise(visits)) >= 0.5
    assert 0 <= len(visits) - len(listed.visits_to("/new")) <= 1
    assert "/more" not in listed.paths and "/q" in crawled.paths


def test_one_listed_domain_can_be_crawled_and_an_interval_that_cannot_be_kept_is_told(project, web):
    shop, other = web.site(fallback=product()), web.site(fallback=product())
    urls = shop.url("/a"), shop.url("/b"), other.url("/a")
    watch(project, *urls, fetcher={"recrawl": "0.1s", "request_delay": 0.1})
    output = project.crawl("-a", f"domain={shop.host}").output
    assert "2 of 2 listed URLs" in output and "cannot keep its recrawl interval" in output
    assert other.visits == []


def test_a_page_that_is_listed_and_crawled_is_asked_for_once_in_a_run(project, web):
    def has_cached_it():
        files = (project.state_dir / "cache").glob("*.json")
        return any(f.stat().st_mtime > began and shop.url("/p") in f.read_text() for f in files)

    def home(visit):
        wait_until(has_cached_it, "the cache, which is written in the background")
        return page(links=["/p"])

    shop = web.site({"/": home, "/p": product(links=["/q"]), "/q": product()})
    watch(project, shop.url("/p"), sites=[shop], fetcher={"cache_ttl": 0})
    for run in (1, 2):
        began = time.time()
        assert "1 of 1 listed URL" in project.crawl().output
        assert sorted(shop.page_paths) == sorted(["/", "/p", "/q"] * run)


def test_follow_0_asks_for_a_lists_urls_alone(project, web):
    shop = web.catalogue(3)
    project.configure({shop: {"recrawl": "1h", "sitemap": True}})
    project.crawl()
    project.write("urls.txt", f"{shop.url('/1')}\n{shop.url('/2')}\n")
    for arguments, asked in ((["-a", "urls=urls.txt"], ["/1", "/2"]), ([], ["/"])):
        shop.visits.clear()
        project.crawl(*arguments, "-a", "follow=0")
        assert sorted(shop.page_paths) == asked


def test_a_watch_stops_visiting_what_is_forgotten(project, web, opened):
    shop, pasted = web.site(fallback=product()), web.site(fallback=product())
    project.configure({shop: {"follow": False}}, {"recrawl": "0.2s"})
    database = opened(f"sqlite:///{project.state_dir}/treadlight.db")
    add_urls(database, [shop.url("/added"), shop.url("/")])
    add_listings(database, Domains(config_from({})), [pasted.url("/p")])
    run = project.start("crawl", "site", "-a", "watch=1")
    run.wait_until(lambda: len(shop.visits_to("/added")) > 1 and pasted.page_paths, "visits")
    assert "also in the config" in project.run("forget", shop.host).stdout
    project.run("forget", pasted.url("/p"))

    def others_since_the_third_last_visit():
        since = shop.visits_to("/")[-3:][0].at
        return [v for v in (*shop.visits_to("/added"), *pasted.visits) if v.at > since]

    forgotten_at = len(shop.visits_to("/"))
    run.wait_until(lambda: len(shop.visits_to("/")) > forgotten_at + 4, "the config's own URL")
    run.wait_until(lambda: not others_since_the_third_last_visit(), "the others to stop")
    watched = {row["url"]: row["is_watched"] for row in project.export("products")}
    assert watched == {shop.url("/"): True, shop.url("/added"): False, pasted.url("/p"): False}
