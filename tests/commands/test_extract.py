import json

from crawler.db.read.exports import EXPORTS
from tests.support.replies import challenge, page, redirect, robots
from tests.support.shop_pages import product


def extracted(project, *arguments, status=0):
    return json.loads(project.run("extract", *arguments, "--json", status=status).stdout)


def test_a_crawled_page_comes_from_the_cache_however_old(web, project):
    pages = {"/": redirect("/lamp"), "/lamp": product("10.00")}
    site = web.site(pages)
    own = {"headers": {"X-Shop": "de"}, "fields": {"about": "p"}, "cache_ttl": 0}
    project.configure({site: own})
    project.crawl()
    asked, [stored] = len(site.paths), project.export("products")

    found = extracted(project, site.url(), "--field", "heading=//title")

    assert (found["from"], len(site.paths)) == ("cache", asked)
    assert found["products"] == [stored | {"fields": {"about": "A lamp.", "heading": "Lamp"}}]
    assert list(found["products"][0]) == EXPORTS["products"].fields


def test_listed_urls_that_end_at_one_page_are_each_followed(web, project):
    site = web.site({"/a": redirect("/lamp"), "/b": redirect("/lamp"), "/lamp": product()})
    project.write("list.csv", f"product,url\nA,{site.url('/a')}\nB,{site.url('/b')}\n")
    project.configure([], watchlist="list.csv", cache_storage="database")
    project.crawl()
    found = extracted(project, site.url("/b"))
    assert (found["from"], found["products"][0]["listed_url"]) == ("cache", site.url("/a"))


def test_a_fetch_is_polite_and_stores_no_page(web, project):
    site = web.site(
        {"/robots.txt": robots("Disallow: /no"), "/": redirect("/lamp"), "/lamp": product("10.00")}
    )
    own = {"headers": {"X-Shop": "de"}, "cookies": {"country": "DE"}}
    project.configure({site: own}, {"request_delay": 0.05})

    assert extracted(project, site.url())["products"][0]["price"] == "10.00"
    assert site.paths == ["/robots.txt", "/", "/lamp"] and min(site.gaps) >= 0.05
    sent = {name.lower(): value for name, value in site.visits_to("/lamp")[0].headers.items()}
    assert (sent["x-shop"], sent["cookie"]) == ("de", "country=DE")
    assert sent["user-agent"].startswith("testbot")

    assert "from the cache, checked" in project.run("extract", site.url("/lamp")).stdout
    assert extracted(project, site.url("/lamp"), "--refresh")["from"] == "site"
    assert "robots.txt" in extracted(project, site.url("/no"), status=3)["problem"]
    assert "gone" in extracted(project, site.url("/lost"), status=3)["problem"]
    assert site.page_paths == ["/", "/lamp", "/lamp", "/lost"]
    assert project.export("pages") == []


def test_a_challenge_is_named_and_not_asked_for_again(web, project):
    site = web.site({"/": challenge(200)})
    project.configure([site])
    found = extracted(project, site.url(), status=3)
    assert "challenge" in found["problem"] and (found["products"], site.page_paths) == ([], ["/"])


def test_a_domain_that_requires_a_proxy_is_not_asked_directly(web, project):
    site = web.site({"/": page("Lamp")})
    project.configure([site], require_proxy=True)
    assert "prox" in extracted(project, site.url(), status=3)["problem"]
    assert site.paths == []


def test_a_file_is_read_by_the_rules_of_its_url(project):
    project.write("treadlight.yaml", "domains: {shop.example: {fields: {price: .now}}}")
    project.write("saved.html", "<h1>Lamp</h1><p class=now>€ 8,50</p>")
    [read] = extracted(project, "saved.html", "--url", "shop.example/lamp")["products"]
    assert (read["price"], read["price_source"], read["domain"]) == (
        "8.50",
        "field",
        "shop.example",
    )
    assert "cannot read savde.html" in project.run("extract", "savde.html", status=2).stderr
