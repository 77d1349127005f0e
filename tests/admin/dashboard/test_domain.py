from datetime import timedelta

import pytest

from crawler.config.schema import Config
from crawler.db.control.orders import pause_domain
from crawler.db.models import DomainStateRow
from crawler.db.pools.store import import_proxies, register_domains
from crawler.db.sql.columns import utc_now
from crawler.db.write.records import UnreadRecord
from crawler.monitoring.alerts.watchdog import Watchdog
from crawler.monitoring.challenges import ChallengeKeeper, KeptChallenge
from crawler.monitoring.status import Status
from proxies.proxy import Proxy
from proxies.standing import DEFAULT_POOL
from tests.db.samples import DOMAIN, NOON, page, pool, run_sql

PAGE = f"/domains/{DOMAIN}"


def text_of(selection):
    return " ".join(" ".join(selection.css("::text").getall()).split())


@pytest.mark.parametrize("trouble", ["paused", "halted"])
def test_a_subdomain_offers_to_resume_the_domain_that_holds_it(get, add, engine, trouble):
    register_domains(engine, [DOMAIN])
    register_domains(engine, [f"eu.{DOMAIN}"])
    if trouble == "paused":
        pause_domain(engine, DOMAIN)
    else:
        report = {"queued": 0, "given_up": 0, "concurrency": 1, "delay": 1, "is_halted": True}
        at = utc_now() - timedelta(minutes=1)
        add(DomainStateRow, report | {"domain": DOMAIN, "crawl": "site", "updated_at": at})
    shown = get(f"/domains/eu.{DOMAIN}")
    [button] = shown.css("[data-post$=resume]")
    assert text_of(button) == f"Resume {DOMAIN}"
    assert button.attrib["data-post"] == "/api/admin/domains/1/resume"


def test_every_pause_is_called_paused(get, add, engine):
    register_domains(engine, [DOMAIN, "other.example"])
    pause_domain(engine, "other.example")
    report = {"queued": 1, "given_up": 0, "concurrency": 1, "delay": 1, "is_halted": False}
    times = {"updated_at": utc_now(), "closed_until": utc_now() + timedelta(hours=1)}
    add(DomainStateRow, report | times | {"domain": DOMAIN, "crawl": "site", "reason": "429"})
    shown = get("/?state=paused")
    assert shown.css("td .badge::text").getall() == ["paused", "paused"]
    assert text_of(shown.css("#state-PAUSED")) == "2 paused" and "waiting" not in text_of(shown)
    status = Status.read(engine, Config(), utc_now())
    assert "waiting" not in "".join(status.lines()) and '"state": "waiting"' in status.as_json()


def test_broken_pages_are_named(get, engine, write):
    register_domains(engine, [DOMAIN])
    write(page("/fine"), page("/lamp"))
    write(UnreadRecord(f"https://{DOMAIN}/lamp", "a consent wall", NOON + 1))
    assert text_of(get("/").css(f'[href="{PAGE}#broken"]')) == "1 broken"
    Watchdog(Config(domains={DOMAIN: {}}), engine).evaluate()
    assert f"a consent wall at https://{DOMAIN}/lamp" in text_of(get("/").css(".alert"))
    [row] = get(PAGE).css("#broken tbody tr")
    assert f"https://{DOMAIN}/lamp Title a consent wall" in text_of(row)


def test_a_challenge_shows_its_date_and_its_message_however_late_that_comes(get, engine, tmp_path):
    register_domains(engine, [DOMAIN])
    assert "There is no such" in get(f"{PAGE}/challenge", 404).get()
    html = (
        f"<html><title>One moment</title><style>{'p{color:red}' * 2000}</style>"
        "<body><h1>Are you human?</h1><noscript><p>Turn on JavaScript</p></noscript>"
    )
    keeper = ChallengeKeeper(tmp_path)
    keeper.keep(KeptChallenge(DOMAIN, f"https://{DOMAIN}/", NOON, 403, "a captcha", html))
    keeper.close()
    shown = get(PAGE).css("#challenge")
    assert "2030-01-01 12:00 UTC" in text_of(shown.css("summary"))
    assert "One moment Are you human? Turn on JavaScript" in text_of(shown)
    source = get(shown.css("a").attrib["href"])
    assert source.css("pre::text").get() == html


def test_a_pool_counts_every_request(get, engine):
    pool(engine)
    run_sql(engine, "UPDATE domain_proxies SET request_count = 30, success_count = 17")
    shown = get(PAGE)
    assert text_of(shown.css("[data-label=Requests]")) == "30"
    assert text_of(shown.css("[data-label=Success]")).startswith("56.7%")


def test_logins_on_one_gateway_are_told_apart_without_a_secret(get, engine):
    key = "9f8e7d6c5b4a39281706f5e4d3c2b1a0"
    logins = [("me-session-1", "hunter2"), ("me-session-2", "hunter2"), (key, "x"), ("k3y", None)]
    proxies = [Proxy("gw.test", 1, "http", *login) for login in logins]
    import_proxies(engine, proxies, ["other.example"])
    register_domains(engine, [DOMAIN])
    for shown in (get(PAGE).css("#assign"), get("/domains/other.example").css("#pool tbody")):
        assert all(login in text_of(shown) for login in ("me-session-1", "me-session-2", "…b1a0"))
        assert not any(secret in shown.get() for secret in ("hunter2", key[:8], "k3y"))


def test_the_default_pool_is_changed_on_its_own_page(get, engine):
    register_domains(engine, [DOMAIN])
    get("/default-pool", 404)
    import_proxies(engine, [Proxy("gw.test", 1)], [DEFAULT_POOL])
    borrowed = get(PAGE).css("#pool")
    assert borrowed.css("#disable-1") and not borrowed.css("#remove-1, #priority-1")
    own = get(borrowed.css(".note a").attrib["href"])
    assert own.css("#remove-1").attrib["data-post"] == "/api/admin/default-pool/proxies/1"
    assert own.css("#priority-1") and not own.css("#assign")
