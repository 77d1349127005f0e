import signal
from datetime import UTC, datetime
from itertools import cycle, pairwise

import pytest

from tests.support.replies import Reply, in_turn, page, redirect, robots, with_etag


def watch(project):
    return project.start("crawl", "site", "-a", "watch=1")


def stop(*runs):
    for run in runs:
        run.process.send_signal(signal.SIGTERM)
    return [run.finish() for run in runs]


@pytest.mark.parametrize("workers", [1, 2])
def test_each_page_is_revisited_once_per_interval(web, project, tinyproxy, request, workers):
    site = web.catalogue(3, {"/1": with_etag(page("Steady", ["/", "/2"]), '"a"')})
    site.pages["/2"] = in_turn(page("Before"), page("After", ["/new"]))
    site.pages["/3"] = in_turn(page("Here"), Reply(404))
    site.pages["/new"] = in_turn(
        *[Reply(500)] * 2, page("New"), Reply(500), Reply(500), page("New")
    )
    shared = {"redis_url": request.getfixturevalue("redis").url} if workers > 1 else {}
    project.configure({site: {"recrawl": 1, "max_retries": 1}}, **shared)
    project.import_proxies([tinyproxy().url, tinyproxy().url], site)
    runs = [watch(project) for _ in range(workers)]
    runs[0].wait_until(lambda: len(site.visits_to("/new")) >= 7, "a failed revisit to be repeated")
    stop(*runs)

    for path in ("/", "/1", "/2", "/3"):
        assert all(b.at - a.at >= 1 for a, b in pairwise(site.visits_to(path)))
    steady = site.visits_to("/1")
    assert [visit.status for visit in steady[:3]] == [200, 304, 304]
    for visits in (steady, site.visits_to("/3")):
        assert all(a.peer != b.peer for a, b in pairwise(visits))
    assert all(run.output.count("/3 answered HTTP 404") <= 1 for run in runs)
    changes = {(c["url"], c["field"], str(c["new"])) for c in project.export("changes")}
    assert {(site.url("/2"), "title", "After"), (site.url("/3"), "status", "404")} <= changes
    assert not [change for change in changes if change[0] == site.url("/1")]


def test_a_restarted_watch_visits_only_what_is_due_and_says_when_it_cannot_keep_up(web, project):
    hourly, hurried = web.catalogue(2), web.catalogue(3)
    project.configure({hourly: {}, hurried: {"recrawl": 0.5, "request_delay": 0.2}})
    project.crawl()
    run = watch(project)
    run.wait_until(lambda: len(hurried.visits_to("/3")) >= 3, "two rounds")
    stop(run)
    assert hourly.page_paths == ["/", "/1", "/2"]
    assert f"{hurried.host} cannot keep its recrawl interval: 4 pages every 0.5 s" in run.output


def test_from_cron_fixed_visits_every_known_page_and_adaptive_only_the_due(web, project):
    fixed, adaptive, listed = web.catalogue(2), web.catalogue(2), web.catalogue(2)
    listed.pages["/1"] = redirect("/moved")
    listed.pages["/moved"] = page()

    def crawl(*paths):
        only = {"recrawl": "1h", "follow": False, "start_urls": [*map(listed.url, paths)]}
        adapting = {"recrawl": {"min": "1h", "max": "1d"}}
        project.configure({fixed: {"recrawl": "1h"}, adaptive: adapting, listed: only})
        for site in (fixed, adaptive, listed):
            site.visits.clear()
        project.crawl()

    crawl("/1", "/2")
    fixed.pages["/"] = page("Home, with no links")
    crawl("/1")
    assert sorted(fixed.paths) == ["/", "/1", "/2"]
    assert adaptive.paths == []
    assert sorted(listed.paths) == ["/1", "/moved"]

    assert "No page was due" in project.crawl("-a", f"domain={adaptive.host}").stderr
    project.crawl("-a", "refresh=1")
    assert sorted(adaptive.page_paths) == sorted(adaptive.pages)


def test_a_start_url_that_is_away_at_first_is_found_when_it_returns(web, project):
    site = web.catalogue(0)
    away = [Reply(302, headers={"Location": f"/category?token={n}"}) for n in range(3)]
    site.pages["/sold-out"] = in_turn(*away, page("In stock"))
    site.pages["/category?token=0"] = page("Category")
    site.pages["/soon"] = in_turn(Reply(404), Reply(404), page("Launched"))
    paths = ("/sold-out", "/soon")
    project.configure({site: {"recrawl": 0.3, "start_urls": [*map(site.url, paths)]}})
    run = watch(project)
    run.wait_until(lambda: min(len(site.visits_to(p)) for p in paths) >= 6, "revisits to both")
    stop(run)
    assert {row["title"] for row in project.export("pages")} == {"In stock", "Launched", "Category"}
    assert "/category?token=1" not in site.paths
    assert "ave up" not in run.output


def retiring_shop(web):
    """Each product is there once, and then redirects to somewhere that the crawl does not fetch."""
    targets = ["/", web.site().url(), "/private", "/manual"]
    site = web.catalogue(5, {"/robots.txt": robots("Disallow: /private")})
    site.pages["/manual"] = Reply(200, b"%PDF", {"Content-Type": "application/pdf"})
    for number, target in enumerate(targets, 1):
        site.pages[f"/{number}"] = in_turn(page(), Reply(301, headers={"Location": target}))
    return site, [site.url(f"/{number}") for number in range(1, 5)]


def status_changes(project):
    rows = project.export("changes")
    return sorted((row["url"], str(row["new"])) for row in rows if row["field"] == "status")


def test_a_page_that_redirects_to_a_dead_end_is_recorded_as_moved(web, project):
    site, retired = retiring_shop(web)
    project.configure({site: {"recrawl": "1h"}})
    project.crawl()
    project.crawl()
    assert status_changes(project) == [(url, "301") for url in retired]


def test_a_page_whose_redirect_leads_nowhere_is_recorded_as_moved(web, project):
    site = web.catalogue(5, {"/members": Reply(403), "/back": redirect("/2")})
    targets = ["/1", "/back", "/members", "shopapp://item/4", f"http://{site.host}:99999/"]
    for number, target in enumerate(targets, 1):
        site.pages[f"/{number}"] = in_turn(page(), redirect(target, 301))
    project.configure({site: {"recrawl": "1h"}})
    project.crawl()
    project.crawl()
    assert status_changes(project) == [(site.url(f"/{number}"), "301") for number in range(1, 6)]


def test_a_redirect_to_an_outage_is_asked_again_from_its_start(web, project):
    site = web.catalogue(1, {"/1": in_turn(page(), redirect("/maintenance"), page())})
    site.pages["/maintenance"] = in_turn(Reply(503), Reply(404))
    project.configure({site: {"recrawl": "1h", "max_retries": 0}})
    project.crawl()
    project.crawl(status=3)
    project.crawl()
    assert len(site.visits_to("/maintenance")) == 1
    assert project.export("changes") == []
    assert [row["status"] for row in project.export("pages")] == [200, 200]


def test_a_page_retired_to_the_front_page_leaves_its_schedule_and_depth_alone(web, project):
    site = web.catalogue(1, {"/1": in_turn(page(), redirect("/", 301))})
    project.configure({site: {"recrawl": 0.3, "max_depth": 1}})
    run = watch(project)
    run.wait_until(lambda: len(site.visits_to("/1")) >= 6, "visits to the retired page")
    site.pages |= {"/": page("Home", ["/new"]), "/new": page("New")}
    run.wait_until(lambda: site.visits_to("/new"), "the front page's new link")
    stop(run)
    assert sum(b.at - a.at < 0.3 for a, b in pairwise(site.visits_to("/"))) <= 1  # the first hop


def test_a_cookie_step_through_a_stored_page_is_no_move(web, project):
    site = web.catalogue(2, {"/1": in_turn(page(), redirect("/2"), page())})
    site.pages["/2"] = lambda visit: redirect("/1") if len(site.visits_to("/1")) >= 2 else page()
    project.configure({site: {"recrawl": 0.3}})
    run = watch(project)
    run.wait_until(lambda: len(site.visits_to("/1")) >= 5, "visits after the cookie step")
    stop(run)
    assert site.url("/1") not in dict(status_changes(project))


@pytest.mark.parametrize("is_shared", [False, True], ids=["local", "redis"])
def test_a_watch_notes_every_visit_to_a_page_that_redirects(web, project, request, is_shared):
    site, retired = retiring_shop(web)
    turns = cycle([redirect("/cookie"), page("Behind a cookie")])
    site.pages |= {"/5": lambda visit: next(turns), "/cookie": redirect("/5")}
    shared = {"redis_url": request.getfixturevalue("redis").url} if is_shared else {}
    project.configure({site: {"recrawl": 0.3}}, **shared)
    run = watch(project)
    run.wait_until(lambda: len(site.visits_to("/cookie")) >= 4, "the cookie step, again and again")
    since = datetime.now(UTC)

    def all_are_checked():
        checked = {row["url"]: row["checked_at"] for row in project.export("pages")}
        urls = [*retired, site.url("/5")]
        return all(datetime.fromisoformat(checked[url]) > since for url in urls)

    run.wait_until(all_are_checked, "a later check of each page")
    stop(run)
    assert status_changes(project) == [(url, "301") for url in retired]
