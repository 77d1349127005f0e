"""Products that `fields` read from JSON have a history like any others."""

import json

from tests.support.replies import content, in_turn
from tests.support.shop_pages import product

FIELDS = {"products": {"json": "items"}, "sku": {"json": "id"}, "price": {"json": "cost"}}


def listing(at, **prices):
    return json.dumps({"at": at, "items": [{"id": k, "cost": v} for k, v in prices.items()]})


def test_only_a_real_change_is_recorded(project, web):
    before = listing(1, A=19.9, B=5)
    turns = {
        "/cheaper": listing(2, B=4.5, A=19.9),
        "/reordered": listing(2, B=5.0, A="19.90"),
        "/replaced": listing(2, A=19.9, C=5),
        "/unpriced": listing(2, A=None, B=4),
        "/cut": listing(2, A=1, B=1)[:-12],
        "/error": '{"error": "Page not found"}',
        "/empty": listing(2),
    }
    pages = {path: in_turn(content(before), content(after)) for path, after in turns.items()}
    pages["/page"] = in_turn(content(before, "application/json"), product("3.00"))
    pages["/jsonp"] = content(f"show({before});", "application/javascript")
    pages["/never"] = content(before[:-12], "application/json")
    site = web.site(pages)
    urls = list(map(site.url, pages))
    project.configure({site: {"start_urls": urls, "fields": FIELDS, "recrawl": "1h"}})
    assert "its JSON is cut short" in project.crawl().stderr
    assert ", 5 broken" in project.crawl().stderr

    changes = {(c["url"], c["field"], c["old"], c["new"]) for c in project.export("changes")}
    assert changes == {
        (site.url("/cheaper"), "price", "5", "4.5"),
        (site.url("/unpriced"), "price", "5", "4"),
        (site.url("/replaced"), "product", "B", None),
        (site.url("/replaced"), "product", None, "C"),
    }
    kept = {(p["url"], p["price"]) for p in project.export("products") if p["sku"] == "B"}
    assert kept >= {
        (site.url(path), "5") for path in ("/cut", "/error", "/empty", "/page", "/jsonp")
    }
