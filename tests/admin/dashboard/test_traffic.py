import json
import time

from crawler.db.pools.store import import_proxies
from proxies.proxy import Proxy
from tests.db.samples import DOMAIN, attempt


def test_the_page_and_the_api_give_the_total_and_the_projection(get, engine, write):
    assert "No requests" in get("/traffic").get()
    import_proxies(engine, [Proxy("gw.test", 1, "http", "me", "hunter2")], [], price_per_gb=2)
    by_proxy = {"proxy": "http://gw.test:1", "bytes": 10**9}
    write(
        *(attempt(at=time.time() - age, proxy_id=1, **by_proxy) for age in (90_000, 60)),
        attempt(at=time.time() - 60, domain="other.example", proxy_id=9, **by_proxy),
        attempt(at=time.time() - 60, domain="direct.example"),
    )

    page = get("/traffic?since=1d")
    tiles = page.css("#cost b, #projection b").xpath("normalize-space()").getall()
    assert tiles == ["2.00 or more", "60.00 or more"]
    assert page.css("#by-domain .name::text").getall() == [
        DOMAIN,
        "other.example",
        "direct.example",
    ]
    assert "removed" in page.css(".caveat").get() and "hunter2" not in page.get()
    own = get(page.css("#by-domain a").attrib["href"])
    assert own.css("#cost b").xpath("normalize-space()").get() == "2.00"

    reply = json.loads(get("/api/admin/traffic?since=1d").css("body ::text").get())
    assert (reply["total"]["cost"], reply["total"]["monthly_cost"]) == (2, 60)
    assert [line["way"] for line in reply["lines"]] == ["direct", "removed", "pool"]
    assert len(reply["notes"]) == 1


def test_a_period_that_cannot_be_is_refused(get):
    for query, why in [("since=lately", "2h"), ("since=2999-01-01", "past"), ("domain=/", "like")]:
        assert why in get(f"/traffic?{query}", 400).css("main").get()
        assert why in get(f"/api/admin/traffic?{query}", 422).get()
