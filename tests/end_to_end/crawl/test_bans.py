"""A ban by plain 403, and pages that are merely forbidden."""

import json

import pytest

from tests.support.replies import HANG_UP, Reply, in_turn, page, redirect, robots

FORBIDDEN = Reply(403, b"Forbidden")


@pytest.fixture
def project(project):
    project.cap_learned_delay()
    return project


def shop(web, size, is_banned):
    pages = web.catalogue(size).pages | {"/robots.txt": robots("Disallow: /private")}
    site = web.site(fallback=lambda visit: FORBIDDEN if is_banned(site) else pages[visit.path])
    return site


def refusals(site):
    return sum(visit.status == 403 for visit in site.visits)


@pytest.mark.parametrize(("size", "concurrency"), [(30, 1), (7, 1), (9, 4)])
@pytest.mark.parametrize("frontier", ["local", "redis"])
def test_a_ban_halts_the_domain_and_loses_no_page(
    web, project, request, size, concurrency, frontier
):
    ban = [True]
    site = shop(web, size, lambda site: ban and len(site.visits) > 6)
    shared = {"redis_url": request.getfixturevalue("redis").url} if frontier == "redis" else {}
    project.configure([site], {"challenge_backoff": 0.02, "concurrency": concurrency}, **shared)
    assert "halted: banned" in project.crawl(status=3).output
    assert refusals(site) <= 7 + concurrency
    (domain,) = json.loads(project.run("status", "--json", "--check", status=3).stdout)["domains"]
    assert domain["state"] == "halted" and domain["reason"].startswith("banned")
    ban.clear()
    project.crawl()
    assert len(project.export("pages")) == size + 1


def test_a_ban_from_the_first_request_is_found_by_a_page_of_an_earlier_run(web, project):
    ban = []
    site = shop(web, 30, lambda site: ban)
    starts = {"start_urls": [site.url(f"/{number}") for number in range(1, 31)], "follow": False}
    project.configure({site: starts}, {"challenge_backoff": 0.02, "cache_ttl": 0})
    project.crawl()
    ban.append(True)
    project.crawl(status=3)
    assert [visit.path for visit in site.visits if visit.status == 403][3:] == [
        "/30",
        "/29",
    ] * 2 + ["/30"]


def test_a_ban_that_ends_during_the_pause_costs_nothing_but_time(web, project):
    site = shop(web, 12, lambda site: len(site.visits) > 4 and refusals(site) < 5)
    project.configure([site], {"challenge_backoff": 0.02})
    project.crawl()
    assert len(project.export("pages")) == 13


def test_a_members_area_is_no_ban_and_costs_few_checks(web, project):
    closed = dict.fromkeys((f"/members/{number}" for number in range(25)), FORBIDDEN)
    site = web.site({"/": page(links=[*closed, "/open"]), "/open": page(), **closed})
    project.configure([site])
    assert "25 forbidden" in project.crawl().output
    assert site.page_paths.count("/") == 1 + 3 and len(site.page_paths) == 3 + 27


def test_a_ban_of_the_whole_pool_benches_no_proxy(web, project, tinyproxy):
    site = shop(web, 30, lambda site: len(site.visits) > 6)
    project.configure([site], {"challenge_backoff": 0.02})
    project.import_proxies([tinyproxy().url for _ in range(3)], site)
    output = project.crawl(status=3).output
    assert "halted: banned" in output and "benched" not in output and refusals(site) <= 14


def test_a_site_that_asks_for_payment_is_asked_once(web, project, tinyproxy):
    site = web.catalogue(2, {"/1": Reply(402, headers={"crawler-price": "USD 0.01"})})
    project.configure([site])
    project.import_proxies([tinyproxy().url for _ in range(2)], site)
    assert "asks for payment (USD 0.01)" in project.crawl().output
    assert len(site.visits_to("/1")) == 1


@pytest.mark.parametrize("kind", ["redirect", "hang-up"])
def test_a_ban_is_found_although_the_check_gets_no_403_at_once(web, project, kind):
    pages, ban = web.catalogue(12).pages, [True]

    def answer(visit):
        if visit.path.startswith("/blocked"):
            return FORBIDDEN
        if not ban or len(site.visits) <= 5:
            return pages.get(visit.path, Reply(404))
        if kind == "redirect":
            return redirect("/blocked")
        return HANG_UP if len(site.visits_to(visit.path)) > 1 else FORBIDDEN

    site = web.site(fallback=answer)
    project.configure([site], {"challenge_backoff": 0.02})
    assert "halted: banned" in project.crawl(status=3).output
    ban.clear()
    project.crawl()
    assert len(project.export("pages")) == 13


KEYED_SPIDER = """
import scrapy

class Keyed(scrapy.Spider):
    name = "keyed"

    async def start(self):
        for number in range(20):
            yield scrapy.Request(f"{self.api}{number}", headers={"X-Key": "k"})

    def parse(self, response):
        yield {"url": response.url}
"""


@pytest.mark.parametrize(("closed", "status"), [(range(5), 0), (range(3, 15), 0), (None, 3)])
def test_a_spiders_own_headers_go_with_the_check(web, project, closed, status):
    def answer(visit):
        if not visit.headers["X-Key"] or visit.path == "/robots.txt":
            return FORBIDDEN
        is_closed = len(site.visits) > 5 if closed is None else int(visit.path[1:]) in closed
        return FORBIDDEN if is_closed else page()

    site = web.site(fallback=answer)
    project.configure([site], {"challenge_backoff": 0.02})
    spider = project.write("keyed.py", KEYED_SPIDER)
    for _ in range(1 if closed is None else 2):  # The second run has its good pages in the cache.
        output = project.run("runspider", spider, "-a", f"api={site.url()}", status=status).output
        assert ("banned" in output) == (closed is None)


def test_a_check_page_that_has_been_closed_since_costs_one_pause(web, project):
    closed = dict.fromkeys((f"/members/{number}" for number in range(4)), FORBIDDEN)
    site = web.site(
        {"/": page(links=["/once", *closed]), "/once": in_turn(page(), FORBIDDEN), **closed}
    )
    project.configure([site], {"challenge_backoff": 0.02})
    assert "1 refused" in project.crawl().output


def test_a_ban_that_spares_the_front_page_is_found_and_shown(web, project):
    site = shop(web, 12, lambda site: len(site.visits) > 5 and site.paths[-1] != "/")
    project.configure([site], {"challenge_backoff": 0.02})
    project.crawl(status=3)
    assert "still refuses" in project.run("doctor", status=3).output
    project.run("resume", site.host)
    (domain,) = json.loads(project.run("status", "--json").stdout)["domains"]
    assert domain["state"] == "stopped"
