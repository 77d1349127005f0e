"""`confirm_changes` and `evidence`."""

import pytest

from tests.support.replies import in_turn, redirect, with_etag
from tests.support.shop_pages import product


def price_changes(project):
    changes = project.export("changes")
    return [(c["url"].rpartition("/")[2], c["old"], c["new"]) for c in changes]


@pytest.mark.parametrize("frontier", ["local", "redis"])
def test_a_new_price_needs_another_proxy_to_agree(project, web, tinyproxy, request, frontier):
    names = ("real", "glitch", "same", "moved")
    site = web.site({f"/{name}": product() for name in names})
    site.pages |= {"/old": redirect("/moved", 301)}
    listed = [site.url(path) for path in ("/real", "/glitch", "/same", "/old")]
    own = {"start_urls": listed, "recrawl": "1h", "confirm_changes": True, "request_delay": 0.05}
    shared = {"redis_url": request.getfixturevalue("redis").url} if frontier == "redis" else {}
    project.configure({site: own}, **shared)
    project.import_proxies([tinyproxy().url, tinyproxy().url], site)
    project.crawl()
    site.visits.clear()
    site.pages["/real"] = site.pages["/moved"] = with_etag(product("9.00"), '"2"')
    site.pages["/glitch"] = in_turn(product("0.99"), product())

    output = project.crawl().output

    assert sorted(price_changes(project)) == [("moved", "10.00", "9.00"), ("real", "10.00", "9.00")]
    first, second = site.visits_to("/real")
    assert first.peer != second.peer and second.status == 200
    assert len(site.visits_to("/same")) == 1
    assert min(site.gaps) >= 0.05
    assert "country" not in output and "broken" not in output


def test_prices_that_depend_on_the_visitor_are_named(project, web, tinyproxy):
    prices = {}
    site = web.site({"/": lambda visit: product(prices.setdefault(visit.peer, f"1{len(prices)}"))})
    project.configure({site: {"recrawl": "1h", "confirm_changes": True}})
    project.import_proxies([tinyproxy().url, tinyproxy().url], site)
    project.crawl()
    output = project.crawl().output
    assert "prices depend on the visitor" in output and "set `country`" in output
    assert price_changes(project) == []
    assert [row["price"] for row in project.export("products")] == ["10"]


def test_evidence_shows_the_visit_and_its_page_after_later_ones(project, web, tinyproxy):
    cheap = product("3.92", text="Größe \x1b[31m")
    site, proxy = web.site({"/": in_turn(product(), cheap, product())}), tinyproxy()
    project.configure({site: {"recrawl": "1h"}})
    project.import_proxies([proxy.url], site)
    for _ in range(3):
        project.crawl()
    change = project.export("changes")[0]

    shown = project.run("evidence", change["id"]).stdout
    for fact in ("10.00 -> 3.92 EUR", "Lamp (SKU L1)", site.url(), change["at"][11:19]):
        assert fact in shown
    assert proxy.url.rpartition(":")[2] in shown
    assert project.run("evidence", change["id"], "--body").stdout == cheap.body.decode()
    assert "there is no change 99" in project.run("evidence", 99, status=2).stderr

    project.configure({site: {"recrawl": "1h"}}, evidence_max_size=1)
    project.crawl()
    assert "no longer kept" in project.run("evidence", change["id"], "--body", status=1).stderr


def test_new_rules_or_cookies_announce_nothing_and_new_rules_hide_nothing(project, web):
    def shop(visit):
        return product(prices[visit.headers["Cookie"]], text="Members: <b>5.00</b>")

    prices = {None: "10.00", "country=CH": "14.00"}
    site = web.site({"/": shop})
    for own in ({}, {"cookies": {"country": "CH"}}, {"fields": {"price": "b"}}, {}):
        project.configure({site: {"recrawl": "1h", **own}})
        project.crawl()
    assert price_changes(project) == []
    prices[None] = "8.00"
    project.configure({site: {"recrawl": "1h", "fields": {"members": "b"}}})
    project.crawl()
    assert price_changes(project) == [("", "10.00", "8.00")]
