"""A 200 that is no content. Each shop is crawled while well, during its spell, and after it."""

import pytest

from tests.support.replies import Reply, content, in_turn, page, redirect, robots
from tests.support.shop_pages import notice, product

MAINTENANCE = notice("Wartungsarbeiten", "Wir sind bald wieder für Sie da.")
WALL = notice("Are you 18 or older?", "You must be of legal drinking age to enter this site.")
NOT_FOUND = notice("Page introuvable", "Livraison offerte dès 75,00 €")
OUTAGES = {
    "empty": Reply(200),
    "skeleton": content("<html><head><title>Shop</title></head><body> </body></html>"),
    "maintenance": MAINTENANCE,
    "led to maintenance": redirect("/spell/notice"),
    "led to a 503": redirect("/spell/503"),
    "led to a queue": redirect("https://shop.queue-it.net/?c=shop"),
}
WALLS = {
    "wall": WALL,
    "led to a wall": redirect("/spell/wall"),
    "led to another site's wall": redirect("https://consent.example.test/?back=1"),
    "led to a disallowed wall": redirect("/cookiewall"),
}
SPELLS = {**OUTAGES, **WALLS, "led to a login": redirect("/spell/403"), "not found": NOT_FOUND}
OTHER_PAGES = {
    "/robots.txt": robots("Disallow: /cookiewall"),
    "/spell/notice": MAINTENANCE,
    "/spell/503": Reply(503),
    "/spell/403": Reply(403),
    "/spell/wall": WALL,
}


@pytest.fixture(scope="module")
def shops(shared_web, shared_project):
    sites = {name: shared_web.site({"/": product(), **OTHER_PAGES}) for name in SPELLS}
    shared_project.configure(list(sites.values()), {"recrawl": "1h", "max_retries": 1})
    shared_project.crawl()
    for name, site in sites.items():
        site.pages["/"] = SPELLS[name]
        site.visits.clear()
    output = shared_project.crawl(status=3).output
    during = {kind: shared_project.export(kind) for kind in ("pages", "products")}
    asked = {name: len(site.visits_to("/")) for name, site in sites.items()}
    for site in sites.values():
        site.pages = {"/": product()}
    shared_project.crawl()
    return sites, output, during | {"changes": shared_project.export("changes")}, asked


def of(site, rows):
    return [row for row in rows if row["domain"] == site.host]


@pytest.mark.parametrize("name", sorted(SPELLS.keys() - {"not found"}))
def test_nothing_changes(shops, name):
    sites, _, stored, _ = shops
    assert of(sites[name], stored["changes"]) == []
    assert [row["price"] for row in of(sites[name], stored["products"])] == ["10.00"]
    assert [(row["title"], row["status"]) for row in of(sites[name], stored["pages"])] == [
        ("Lamp", 200)
    ]


@pytest.mark.parametrize("name", OUTAGES)
def test_an_outage_is_retried_from_the_page_and_then_given_up(shops, name):
    sites, output, _, asked = shops
    assert asked[name] == 2
    assert f"{sites[name].host}: gave up on 1 page" in output


@pytest.mark.parametrize("name", WALLS)
def test_a_wall_names_the_domain_that_needs_cookies(shops, name):
    sites, output, stored, asked = shops
    assert asked[name] == 1
    assert f"{sites[name].host} needs `cookies`" in output
    assert "wall" in of(sites[name], stored["pages"])[0]["broken"]


def test_a_page_that_says_not_found_has_gone(shops):
    sites, _, stored, _ = shops
    assert of(sites["not found"], stored["products"]) == []
    changes = [(c["field"], c["old"], c["new"]) for c in of(sites["not found"], stored["changes"])]
    assert changes == [("status", "200", "404"), ("status", "404", "200")]


def test_no_page_has_moved_that_leads_to_the_same_login(project, web):
    paths = ["/a", "/b", "/c"]
    site = web.site({path: in_turn(product(), redirect("/login")) for path in paths})
    site.pages["/login"] = Reply(401)
    project.configure({site: {"start_urls": list(map(site.url, paths)), "recrawl": "1h"}})
    project.crawl()
    project.crawl(status=3)
    assert project.export("changes") == []


def test_cookies_get_past_a_wall(project, web):
    site = web.site({"/": lambda visit: product() if visit.headers["Cookie"] else WALL})
    project.configure([site])
    project.crawl(status=3)
    assert project.export("pages") == []
    project.configure({site: {"cookies": {"adult": "yes"}}})
    project.crawl()
    assert [row["price"] for row in project.export("products")] == ["10.00"]


def test_a_wall_that_is_only_linked_to_is_skipped(project, web):
    project.configure([web.site({"/": page("Home", ["/wine"]), "/wine": WALL})])
    assert "it is an age wall" in project.crawl().output


def test_a_short_outage_ends_within_the_run(project, web):
    site = web.site({"/": in_turn(redirect("/wait"), product()), "/wait": MAINTENANCE})
    project.configure([site])
    project.crawl()
    assert [row["url"] for row in project.export("pages")] == [site.url()]


def test_a_shop_whose_every_page_leads_to_a_notice_is_halted(project, web):
    site = web.catalogue(30, {f"/{n}": redirect("/wait") for n in range(1, 31)})
    site.pages["/wait"] = MAINTENANCE
    project.configure([site])
    assert "3 URLs failed in a row (a maintenance notice" in project.crawl(status=3).output
    assert len(site.visits_to("/wait")) < 30


def test_not_blocked_if_overrules_a_notice(project, web):
    project.configure({web.site({"/": NOT_FOUND}): {"not_blocked_if": "Livraison"}})
    project.crawl()
    assert len(project.export("pages")) == 1


SPIDER = """
import scrapy

class Own(scrapy.Spider):
    name = "own"

    async def start(self):
        for path in ("", "wall", "gone"):
            yield scrapy.Request(self.origin + path)

    def parse(self, response):
        yield {"heading": response.css("h1::text").get()}
"""


def test_your_own_spider_gets_them_and_the_site_spider_does_not_take_them_from_its_cache(
    project, web
):
    site = web.site({"/": MAINTENANCE, "/wall": WALL, "/gone": NOT_FOUND})
    project.configure([site])
    project.write("own.py", SPIDER)
    project.run("runspider", "own.py", "-a", f"origin={site.url()}")
    assert len({row["fields"]["heading"] for row in project.export("items")}) == 3
    site.pages["/"] = product()
    project.crawl()
    assert [row["title"] for row in project.export("pages")] == ["Lamp"]
    assert project.export("changes") == []
