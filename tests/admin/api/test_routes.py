import json

import pytest
from prometheus_client.parser import text_string_to_metric_families

from crawler.admin import metrics
from crawler.db.control.orders import added_urls, read_orders
from crawler.db.pools import manage
from crawler.db.pools.store import load_proxies, pools_revision, register_domains
from crawler.db.sql.columns import utc_now
from crawler.db.write.writer import Writer
from tests.db.samples import DOMAIN, NOON, attempt, lamp, load_pools, page, pool, run_sql

POOL = "/domains/1/proxies"
PASSWORD = "hunter2"
GATEWAY = {"proxy_url": "gateway.example", "proxy_port": 8000, "proxy_password": PASSWORD}


def store(engine, *records):
    writer = Writer(engine, max_wait=30)
    writer.submit(records)
    writer.close()


def set_columns(engine, proxy_id, changes):
    run_sql(engine, f"UPDATE domain_proxies SET {changes} WHERE proxy_id = {proxy_id}")


def raise_alerts(engine):
    run_sql(
        engine,
        "INSERT INTO alerts (kind, subject, message, domain, fired_at, resolved_at) VALUES "
        "('halted', 'a', 'Halted', 'a.example', '2030-01-01 12:00:00', NULL), "
        "('halted', 'b', 'Halted', 'b.example', '2030-01-01 12:00:00', '2030-01-01 13:00:00')",
    )


def scrape(api):
    families = text_string_to_metric_families(api.get("http://testserver/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_a_domain_is_created_once_and_steered(api, engine):
    shop = {"id": 1, "domain_name": DOMAIN, "is_active": True, "is_pooled": False}
    for status in (201, 200):
        reply = api.post("/domains", json={"domain_name": "Shop.Example."})
        assert (reply.status_code, reply.json()) == (status, shop)
    assert api.get("/domains").json() == [shop]
    assert api.post("/domains/1/pause").json() == api.get("/domains/1").json()
    assert read_orders(engine).paused == {DOMAIN}
    assert api.post("/domains/1/resume").json() == shop | {"awaits_resume": []}
    assert not read_orders(engine).paused
    assert api.post("/domains/2/pause").status_code == 404


def test_resuming_a_subdomain_names_the_domain_that_still_holds_it(api, engine):
    for name in (f"eu.{DOMAIN}", DOMAIN):
        key = api.post("/domains", json={"domain_name": name}).json()["id"]
        api.post(f"/domains/{key}/pause")
    assert api.post("/domains/1/resume").json()["awaits_resume"] == [DOMAIN]
    assert read_orders(engine).paused == {DOMAIN}


def test_a_priority_is_changed(api, engine):
    pool(engine, 2)
    assert api.post(f"{POOL}/2/priority", json={"priority": 1}).json()["priority"] == 1
    assert api.post(f"{POOL}/2/priority", json={"priority": -1}).status_code == 422
    assert [(each.proxy.id, each.priority) for each in load_pools(engine)[DOMAIN]] == [
        (1, 5),
        (2, 1),
    ]


def test_a_priority_in_the_default_pool_holds_for_its_domains(api, engine):
    api.post("/domains", json={"domain_name": DOMAIN})
    api.post("/proxies", json=GATEWAY)
    api.post("/default-pool/proxies", json={"proxy_ids": [1]})
    assert api.post(f"{POOL}/1/priority", json={"priority": 1}).status_code == 409
    api.post("/default-pool/proxies/1/priority", json={"priority": 2})
    assert api.get(POOL).json()[0]["priority"] == 2


def test_a_proxy_is_created_once_and_keeps_its_password(api, engine):
    first = api.post("/proxies", json=GATEWAY | {"proxy_username": "me", "country_code": "de"})
    again = api.post("/proxies", json=GATEWAY | {"proxy_username": "me", "price_per_gb": 2})
    listing = api.get("/proxies")
    assert (first.status_code, again.status_code) == (201, 200)
    assert listing.json() == [first.json() | {"country_code": "DE", "price_per_gb": 2}]
    assert PASSWORD not in first.text + again.text + listing.text
    assert load_proxies(engine)[1].password == PASSWORD


def test_assigning_leaves_pairs_alone_and_is_all_or_nothing(api, engine):
    pool(engine)
    set_columns(engine, 1, "priority = 9")
    api.post("/proxies", json=GATEWAY)
    revision = pools_revision(engine)
    refusal = api.post(POOL, json={"proxy_ids": [2, 77]})
    assert refusal.status_code == 422
    assert refusal.json()["detail"][0]["loc"] == ["body", "proxy_ids"]
    assert (len(api.get(POOL).json()), pools_revision(engine)) == (1, revision)
    reply = api.post(POOL, json={"proxy_ids": [1, 2], "priority": 5})
    assert reply.json() == {"added": 1, "known": 1}
    assert [(p["proxy_id"], p["priority"]) for p in api.get(POOL).json()] == [(2, 5), (1, 9)]
    assert pools_revision(engine) > revision


def test_an_assignment_is_disabled_enabled_and_removed(api, engine):
    pool(engine)
    assert api.post(f"{POOL}/1/disable").json()["is_active"] is False
    assert load_pools(engine) == {DOMAIN: []}
    assert api.post(f"{POOL}/1/enable").json()["is_active"] is True
    manage.disable(engine, [1])
    assert api.get(POOL).json()[0]["is_active"] is False
    assert api.post(f"{POOL}/1/enable").status_code == 409
    assert [api.delete(f"{POOL}/1").status_code for _ in range(2)] == [204, 404]
    assert api.get("/domains/1").json()["is_pooled"]


def test_a_pool_is_listed_by_use_and_rated_by_success(api, engine):
    pool(engine, 3)
    set_columns(engine, 1, "failure_count = 4, last_used_at = '2030-01-02 12:00:00'")
    set_columns(engine, 2, "success_count = 1543, failure_count = 12")
    set_columns(engine, 2, "last_used_at = '2030-01-01 12:00:00'")
    listing = api.get(POOL).json()
    assert [each["proxy_id"] for each in listing] == [3, 2, 1]
    assert listing[0] == {
        "proxy_id": 3,
        "proxy_url": "gateway.example",
        "proxy_port": 8002,
        "is_active": True,
        "is_rotating": False,
        "request_count": 0,
        "success_count": 0,
        "failure_count": 0,
        "priority": listing[1]["priority"],
        "last_used_at": None,
        "avg_response_time_ms": None,
    }
    stats = api.get(f"{POOL}/stats").json()
    assert (stats["domain_id"], stats["domain_name"]) == (1, DOMAIN)
    assert [each["success_rate"] for each in stats["proxies"]] == [99.23, 0, None]
    set_columns(engine, 2, "request_count = 3086")
    assert api.get(f"{POOL}/stats").json()["proxies"][0]["success_rate"] == 50


def test_a_proxy_is_marked_as_rotating_when_it_is_added_or_later(api, engine):
    pool(engine)
    body = {"proxy_url": "exits.example", "proxy_port": 7000}
    assert api.post("/proxies", json=body | {"is_rotating": True}).json()["is_rotating"]
    assert api.post("/proxies", json=body).json()["is_rotating"]
    for wanted in (True, False):
        marked = api.post(f"{POOL}/1/rotation", json={"is_rotating": wanted})
        assert marked.json()["is_rotating"] is wanted


def test_urls_are_added_once(api, engine):
    url = f"https://{DOMAIN}/sale"
    assert api.post("/urls", json={"urls": [url, f"{url}#top"]}).json() == {"added": 1, "known": 1}
    assert added_urls(engine) == [(1, url)]


def test_bad_input_names_its_field_and_repeats_no_password(api, engine):
    pool(engine)
    for path, body, field in [
        ("/proxies", {"proxy_url": "a.example", "proxy_password": PASSWORD}, ["proxy_port"]),
        ("/proxies", GATEWAY | {"proxy_url": f"http://me:{PASSWORD}@a.example"}, ["proxy_url"]),
        ("/proxies", GATEWAY | {"proxy_password": f"{PASSWORD}\0"}, ["proxy_password"]),
        ("/proxies", GATEWAY | {"provider": "\ud800"}, ["provider"]),
        ("/proxies", GATEWAY | {"price_per_gb": float("nan")}, ["price_per_gb"]),
        ("/proxies", GATEWAY | {"pasword": PASSWORD}, ["pasword"]),
        ("/domains", {"domain_name": f"me:{PASSWORD}@a.example"}, ["domain_name"]),
        ("/domains", {"domain_name": "::1%\0"}, ["domain_name"]),
        ("/urls", {"urls": ["http://a.example/", f"http://me:{PASSWORD}@a.example/"]}, ["urls", 1]),
        ("/urls", {"urls": [f"me:{PASSWORD}@a.example"]}, ["urls", 0]),
        ("/urls", {"urls": ["http://a.example/\0"]}, ["urls", 0]),
        (POOL, {"proxy_ids": [True]}, ["proxy_ids", 0]),
        (POOL, {"proxy_ids": []}, ["proxy_ids"]),
        (POOL, {"proxy_ids": [1], "priority": 2**64}, ["priority"]),
    ]:
        reply = api.post(
            path, content=json.dumps(body), headers={"Content-Type": "application/json"}
        )
        assert (reply.status_code, reply.json()["detail"][0]["loc"]) == (422, ["body", *field])
        assert PASSWORD not in reply.text
    assert (len(load_proxies(engine)), added_urls(engine)) == (1, [])


def test_attempts_are_paged_while_more_arrive(api, engine):
    store(engine, *(attempt(f"/{n}", at=NOON + n) for n in range(4)))
    first = api.get("/attempts", params={"limit": 2}).json()
    store(engine, attempt("/9", domain="other.example"))
    second = api.get("/attempts", params={"limit": 2, "before": first["next_before"]}).json()
    assert [row["url"][-1] for row in first["items"] + second["items"]] == list("3210")
    assert second["next_before"] is None
    assert (second["items"][1]["at"], second["items"][1]["try"]) == ("2030-01-01T12:00:00Z", 1)
    for query in ({"domain": "other.example"}, {"since": "2030-01-01T13:00:03+01:00"}):
        assert len(api.get("/attempts", params=query).json()["items"]) == 1


def test_changes_and_alerts_are_listed(api, engine):
    store(engine, page(products=[lamp("10")]))
    store(engine, page(products=[lamp("8")], checked_at=NOON + 1, content_hash="new"))
    changes = api.get("/changes").json()["items"]
    assert [(c["field"], c["old"], c["new"]) for c in changes] == [("price", "10", "8")]
    raise_alerts(engine)
    for query, subjects in {"": "ba", "open=true": "a", "open=false": "b", "before=2": "a"}.items():
        assert [a["subject"] for a in api.get(f"/alerts?{query}").json()["items"]] == list(subjects)


def test_metrics_cover_a_bounded_number_of_domains(api, engine, monkeypatch):
    pool(engine, 2)
    store(engine, attempt(at=utc_now().timestamp(), ms=250))
    raise_alerts(engine)
    api.post("/domains/1/pause")
    register_domains(engine, ["a.example", "b.example"])
    monkeypatch.setattr(metrics, "MAX_DOMAINS", 1)
    values = scrape(api)
    assert values["treadlight_domain_state", DOMAIN, "paused"] == 1
    assert values["treadlight_domain_active_proxies", DOMAIN] == 2
    assert values["treadlight_domain_response_seconds", DOMAIN] == 0.25
    assert values["treadlight_open_alerts", "halted"] == 1
    assert values["treadlight_domains", "never crawled"] == 2
    assert values[("treadlight_omitted_domains",)] == 2
    assert not any("a.example" in key for key in values)


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_a_database_outage_is_a_503_until_it_ends(api, postgres):
    paths = ["/domains", "http://testserver/health", "http://testserver/metrics"]
    postgres.stop()
    assert {api.get(path).status_code for path in paths} == {503}
    assert api.post("/urls", json={"urls": ["http://a.example/"]}).status_code == 503
    postgres.start()
    assert {api.get(path).status_code for path in paths} == {200}
