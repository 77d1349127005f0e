"""Revisits of stored pages whose bodies have left the cache."""

import json
import os
import shutil
from dataclasses import replace

import pytest

from tests.support.cluster import Cluster
from tests.support.outcome import Outcome
from tests.support.replies import Reply, page, redirect, with_etag
from tests.support.shop_pages import product

SEES_BODIES = """
class Sizes:
    def process_response(self, request, response):
        print("SIZE", request.url, len(response.body))
        return response
"""


def shop(web):
    closed = page("Closed", ["/secret"], headers={"X-Robots-Tag": "nofollow"})
    pages = {
        "/": page("Home", ["/list", "/closed"]),
        "/list": page("List", ["/lamp"]),
        "/closed": closed,
        "/lamp": product(),
    }
    return web.site({path: with_etag(reply, '"1"') for path, reply in pages.items()})


def statuses(site):
    return {visit.path: visit.status for visit in site.visits if visit.path != "/robots.txt"}


def lose_cache(project, *sites):
    shutil.rmtree(project.state_dir / "cache")
    for site in sites:
        site.visits.clear()


@pytest.fixture(scope="module")
def again(shared_web, shared_project):
    """Two crawls, with no cache between them. The sites remember only the second."""
    project = shared_project
    names = ("same", "repriced", "auto", "fields", "visitor", "marked", "listed")
    sites = {name: shop(shared_web) for name in names}
    settings = {site: {} for name, site in sites.items() if name != "listed"}
    settings[sites["auto"]] = {"render": "auto"}
    settings[sites["repriced"]] = {"confirm_changes": True}
    project.write("list.csv", f"product,url\nLamp,{sites['listed'].url('/lamp')}\n")
    project.configure(settings, watchlist="list.csv")
    first = Outcome(project, project.crawl())
    before = first.pages(sites["same"])

    lose_cache(project, *sites.values())
    sites["repriced"].pages["/lamp"] = with_etag(product("8.00"), '"2"')
    settings[sites["fields"]] = {"fields": {"heading": {"css": "title::text"}}}
    settings[sites["visitor"]] = {"headers": {"Accept-Language": "de"}}
    settings[sites["marked"]] = {"blocked_if": {"text": "Prove that you are human"}}
    project.configure(settings, watchlist="list.csv")
    return Outcome(project, project.crawl("-o", "feed.jsonl"), before=before, **sites)


def test_a_304_leads_on_to_the_same_links(again):
    assert statuses(again.same) == dict.fromkeys(("/", "/list", "/closed", "/lamp"), 304)


def test_a_304_moves_only_the_time_of_the_check(again):
    for path, after in again.pages(again.same).items():
        assert after["checked_at"] > again.before[path]["checked_at"]
        assert after | {"checked_at": None} == again.before[path] | {"checked_at": None}


def test_products_and_feeds_get_the_stored_reading(again):
    url, checked_at = again.same.url("/lamp"), again.pages(again.same)["/lamp"]["checked_at"]
    [stored] = [each for each in again.project.export("products") if each["url"] == url]
    assert stored["checked_at"] == checked_at
    items = map(json.loads, (again.project.folder / "feed.jsonl").read_text().splitlines())
    [item] = [each for each in items if each["url"] == url]
    assert (item["title"], item["products"][0]["price"]) == ("Lamp", "10.00")
    assert "A lamp." in item["text"]


def test_a_listed_url_is_revalidated(again):
    assert statuses(again.listed) == {"/lamp": 304}


def test_a_new_price_is_seen_and_its_second_look_is_whole(again):
    looks = [visit for visit in again.repriced.visits if visit.path == "/lamp"]
    assert [visit.headers["If-None-Match"] for visit in looks] == ['"1"', None]
    changes = again.project.export("changes")
    assert [(each["old"], each["new"]) for each in changes] == [("10.00", "8.00")]


def test_a_page_that_needs_no_rendering_is_revalidated(again):
    assert statuses(again.auto)["/lamp"] == 304
    assert statuses(again.auto).keys() == statuses(again.same).keys()


@pytest.mark.parametrize("edit", ["fields", "visitor", "marked"])
def test_after_an_edit_that_could_change_the_reading_pages_come_whole(again, edit):
    assert set(statuses(getattr(again, edit)).values()) == {200}


def test_a_watch_revalidates_and_a_middleware_still_gets_bodies(web, project):
    site = shop(web)
    project.configure([site], {"recrawl": "1s"}, cache_max_size=1)
    watch = project.start("crawl", "site", "-a", "watch=1")
    watch.wait_until(lambda: site.paths.count("/lamp") >= 4, "three revisits")
    watch.kill()
    assert [visit.status for visit in site.visits if visit.path == "/lamp"][:3] == [200, 304, 304]

    project.write("sizes.py", SEES_BODIES)
    paths = (str(project.folder), project.environment.get("PYTHONPATH", ""))
    project.environment["PYTHONPATH"] = os.pathsep.join(paths)
    own = ("-s", 'DOWNLOADER_MIDDLEWARES={"sizes.Sizes": 50}')
    run = project.crawl("-a", f"url={site.url('/lamp')}", *own)
    assert f"SIZE {site.url('/lamp')} {len(product().body)}" in run.stdout


def test_workers_revalidate_by_date_alone_at_the_end_of_a_redirect(web, project, redis, postgres):
    def dated(reply, date="Mon, 01 Jun 2026 10:00:00 GMT"):
        whole = replace(reply, headers=reply.headers | {"Last-Modified": date})
        return lambda visit: Reply(304) if visit.headers["If-Modified-Since"] == date else whole

    pages = {"/": redirect("/list"), "/list": dated(page("List", ["/lamp"]))}
    site = web.site(pages | {"/lamp": dated(product())})
    Cluster(project, redis, postgres.scratch_database(migrated=True)).configure(
        [site], cache_max_size=1
    )
    project.crawl()
    project.crawl()
    assert statuses(site) == {"/": 302, "/list": 304, "/lamp": 304}
