"""What a rendered page asks for keeps the pool, the pace, robots.txt and our name."""

import json
from collections import Counter, defaultdict
from itertools import pairwise
from urllib.parse import urlsplit

import pytest
import yaml

from tests.support.project import QUICK
from tests.support.replies import Reply, content, rate_limited, redirect, robots, with_etag
from tests.support.scripted_shop import data, script, scripted, shell
from tests.support.shop_pages import product

SHOP, CDN, DEAD = "http://shop.test", "http://cdn.test", "http://dead.test"
BUSY, SHUT = "http://busy.test", "http://shut.test"
APP = """
for (const url of ['/private/x', 'http://cdn.test/private/x', '%s/direct', '/inward', '/unwanted',
                   'http://dead.test/widget', 'http://busy.test/widget', 'http://shut.test/x'])
  fetch(url).catch(() => {});
fetch('/moved', {method: 'POST', body: location.pathname}).then(r => r.json()).then(p => {
  document.querySelector('.price').textContent = '€' + p.amount;
});
"""


@pytest.fixture(scope="module")
def crawled(shared_web, shared_project):
    """Two proxies that answer for the sites themselves, so that no name is looked up."""
    inner = shared_web.site()
    document = shell([f"{CDN}/app.js"], headers={"Set-Cookie": "session=abc; Path=/"})
    pages = {
        **{f"{SHOP}/p/{n}": document for n in range(1, 5)},
        **dict.fromkeys((f"{SHOP}/robots.txt", f"{CDN}/robots.txt"), robots("Disallow: /private")),
        f"{CDN}/app.js": script(APP % inner.origin),
        f"{DEAD}/robots.txt": Reply(502),
        # Neither pause may hold up the shop.
        f"{BUSY}/widget": rate_limited(300),
        f"{SHUT}/robots.txt": rate_limited(300),
        f"{SHOP}/inward": redirect(inner.url("/redirected")),
        f"{SHOP}/moved": redirect("/api", 307, {"Set-Cookie": "step=1"}),
        f"{SHOP}/api": lambda visit: data(amount=f"{visit.body.decode()[-1]}9.00"),
    }
    proxies = [shared_web.site(pages) for _ in range(2)]
    shop = {
        "start_urls": [f"{SHOP}/p/{n}" for n in range(1, 5)],
        "render": "always",
        "render_deny": "^/unwanted",
        "request_delay": 0.03,
        "user_agent": "shopbot/1.0",
    }
    fetcher = QUICK | {"headers": {"X-Key": "secret"}, "retry_backoff_base": 0.01}
    config = {"fetcher": fetcher, "domains": {"shop.test": shop}}
    shared_project.write("treadlight.yaml", yaml.safe_dump(config))
    listing = shared_project.write("proxies.txt", "\n".join(each.origin for each in proxies))
    shared_project.run("proxies", "import", listing, "--domain=shop.test")
    shared_project.crawl()
    visits = sorted((each for proxy in proxies for each in proxy.visits), key=lambda v: v.at)
    return visits, proxies, inner


def test_prices_are_read_and_each_request_is_an_attempt(crawled, shared_project):
    prices = {row["url"]: row["price"] for row in shared_project.export("products")}
    assert prices == {f"{SHOP}/p/{n}": f"{n}9.00" for n in range(1, 5)}
    attempts = Counter(row["url"] for row in shared_project.export("attempts"))
    assert attempts == Counter(visit.path for visit in crawled[0])
    assert attempts[f"{CDN}/app.js"] == 1
    assert "cdn.test" not in shared_project.run("status").stdout


def test_nothing_forbidden_private_or_unwanted_is_asked_for(crawled):
    visits, _, inner = crawled
    paths = {visit.path for visit in visits if "/p/" not in visit.path}
    assert paths == {
        *(f"{origin}/robots.txt" for origin in (SHOP, CDN, DEAD, BUSY, SHUT)),
        f"{BUSY}/widget",
        *(f"{SHOP}/{path}" for path in ("inward", "moved", "api")),
        f"{CDN}/app.js",
    }
    assert not inner.visits


def test_a_visit_keeps_its_proxy_and_its_cookies(crawled):
    by_page = defaultdict(set)
    for proxy in crawled[1]:
        for visit in proxy.visits:
            if "/p/" in visit.path or visit.body:
                by_page[visit.body.decode() or urlsplit(visit.path).path].add(proxy)
    assert [len(used) for used in by_page.values()] == [1] * 4
    cookies = {visit.headers["Cookie"] for visit in crawled[0] if visit.path == f"{SHOP}/api"}
    assert cookies == {"step=1; session=abc"}


def test_the_pace_and_the_name_hold_and_strangers_get_no_secret(crawled):
    own = [visit for visit in crawled[0] if visit.path.startswith(SHOP)]
    assert min(b.at - a.answered_at for a, b in pairwise(own)) >= 0.029
    assert {visit.headers["User-Agent"] for visit in crawled[0]} == {"shopbot/1.0"}
    with_key = [visit for visit in crawled[0] if visit.headers["X-Key"]]
    assert with_key == own


def test_the_cache_answers_for_a_rendered_page_and_a_304_hides_no_change(web, project):
    site = web.site(scripted(data(amount="19.00")) | {"/": with_etag(shell(price="€49.00"), '"s"')})
    project.configure([site], {"render": "always"})
    project.crawl()
    site.pages["/api/"] = data(amount="17.00")
    site.visits.clear()
    project.crawl()
    assert not site.visits
    assert [row["price"] for row in project.export("products")] == ["19.00"]
    project.configure([site], {"render": "always", "recrawl": 0.01})
    project.crawl()
    assert [(visit.path, visit.status) for visit in site.visits] == [("/", 304), ("/api/", 200)]
    site.pages["/api/"] = Reply(404)  # The HTML's price must not stand in for the last one.
    project.crawl(status=3)
    changes = [(row["field"], row["old"], row["new"]) for row in project.export("changes")]
    assert changes == [("price", "19.00", "17.00")]


SPIDER = """
from scrapy import Request, Spider

class Own(Spider):
    name = "own"
    allowed_domains = ["shop.test"]

    async def start(self):
        for render in (True, False):
            meta = {"render": render, "proxy": self.proxy}
            yield Request(f"http://shop.test/?{render}", meta=meta)

    def parse(self, response):
        yield {"price": response.css(".price::text").get(), "flags": response.flags}
"""


def test_a_spiders_own_request_is_rendered_through_its_own_proxy(web, project):
    pages = {f"{CDN}/app.js": script(), f"{SHOP}/api/": data(amount="19.00")}
    pages |= {f"{SHOP}/?{render}": shell([f"{CDN}/app.js"]) for render in (True, False)}
    proxy = web.site(pages)
    project.configure([], {"cache_ttl": "1h"})
    project.write("own.py", SPIDER)
    project.run("runspider", "own.py", "-a", f"proxy={proxy.origin}")
    assert {row["url"]: row["fields"] for row in project.export("items")} == {
        f"{SHOP}/?True": {"price": "€19.00", "flags": ["rendered"]},
        f"{SHOP}/?False": {"price": None, "flags": []},
    }
    assert f"{CDN}/robots.txt" in proxy.paths
    project.run("runspider", "own.py", "-a", f"proxy={proxy.origin}", "-o", "again.jsonl")
    again = (project.folder / "again.jsonl").read_text().splitlines()
    assert {"price": "€19.00", "flags": ["cached", "rendered"]} in map(json.loads, again)


def test_without_a_browser_one_line_says_what_to_install_and_nothing_is_sent(web, project):
    project.configure([site := web.site()], {"render": "auto"}, chromium="no-such-browser")
    run = project.crawl(status=2)
    assert "no-such-browser" in run.stderr and len(run.stderr.splitlines()) == 1
    assert not site.visits


def test_auto_finds_the_products_that_a_script_lists_below_a_fixed_menu(web, project):
    links = "".join(f"<a href=/p/{n}>Kettle</a>" for n in range(3))
    app = f'<div id="app"></div><script>app.innerHTML = "{links}"</script>'
    body = f'<nav><a href="/">Home</a></nav>{app}'
    site = web.site({"/": content(f"<!doctype html><title>Shop</title>{body}")}, fallback=product())
    site.pages["/robots.txt"] = robots()
    project.configure([site], {"render": "auto"})
    project.crawl()
    assert len(project.export("products")) == 3
