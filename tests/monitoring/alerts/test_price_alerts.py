import json
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from sqlalchemy import update

from crawler.config.load import config_from, load_config
from crawler.config.price_rules import EventKind
from crawler.db.events.event import EventOffer, PriceEvent
from crawler.db.events.queue import queue
from crawler.db.models import NoticeRow
from crawler.db.sql.columns import utc, utc_now
from crawler.db.sql.transactions import writing
from crawler.errors import BadInput
from crawler.monitoring.alerts.outbox import Outbox, drop_orphans
from crawler.monitoring.alerts.price_alerts import PriceAlerts
from crawler.monitoring.alerts.recipients import rule_recipients
from tests.db.samples import on_sqlite
from tests.support.loopback import wait_until
from tests.support.replies import HANG, Reply, in_turn, redirect

DAY = 86400


def rules_for(**recipients):
    return config_from({"alerts": {"rules": [{"when": "undercut", **recipients}]}}).alerts.rules


def undercut(engine, rules, count, name="Lamp"):
    offers = (
        EventOffer(
            url=f"https://shop.example/{number}",
            domain="shop.example",
            product=f"P{number}",
            name=name,
            sku=None,
            price=Decimal("27.00"),
            our_price=Decimal(30),
            currency="EUR",
            availability=None,
            at=utc_now(),
        )
        for number in range(count)
    )
    with writing(engine) as connection:
        queue(connection, rules, [PriceEvent(EventKind.UNDERCUT, offer) for offer in offers])


def outbox(engine, rules, later=0):
    return Outbox(engine, rule_recipients(rules), lambda: time.time() + later)


def bodies(site):
    return [json.loads(visit.body) for visit in site.visits]


def test_racing_workers_post_each_event_once_and_in_order(engine, web):
    hook = web.site(fallback=Reply(204))
    undercut(engine, rules := rules_for(webhook=hook.url("/s3cret")), 30)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(Outbox.deliver, [outbox(engine, rules) for _ in range(3)]))
    assert [each["product"] for each in bodies(hook)] == [f"P{n}" for n in range(30)]
    assert len({each["id"] for each in bodies(hook)}) == 30
    assert hook.visits[0].headers["Content-Type"] == "application/json"


def test_a_failure_holds_the_queue_until_its_retry_and_is_not_redirected(engine, web, caplog):
    elsewhere = web.site(fallback=Reply())
    hook = web.site(fallback=in_turn(Reply(500), redirect(elsewhere.url(), 307), Reply()))
    undercut(engine, rules := rules_for(webhook=hook.url("/s3cret")), 2)
    for later, posts in ((0, 1), (20, 1), (35, 2), (80, 2), (100, 4)):
        outbox(engine, rules, later).deliver()
        assert len(hook.visits) == posts
    assert len({each["id"] for each in bodies(hook)[:3]}) == 1
    assert elsewhere.visits == []
    assert "webhook entry 1 of alerts.rules entry 1: it answered HTTP 500" in caplog.text
    assert "s3cret" not in caplog.text and hook.host not in caplog.text


def test_old_events_are_dropped_only_after_a_try_or_with_their_recipient(engine, web, caplog):
    hook = web.site(fallback=Reply(500))
    undercut(engine, rules := rules_for(webhook=[hook.url("/a"), hook.url("/b")]), 2)
    kept = rules_for(webhook=hook.url("/a"))
    drop_orphans(engine, rule_recipients(kept), time.time() + DAY)
    assert outbox(engine, rules).waiting() == 4
    drop_orphans(engine, rule_recipients(kept), time.time() + 4 * DAY)
    assert outbox(engine, rules).waiting() == 2
    outbox(engine, kept, 4 * DAY).deliver()
    assert outbox(engine, rules).waiting() == 0 and "dropped 2 messages" in caplog.text


@on_sqlite
def test_a_flood_of_messages_loses_no_event_and_site_text_stays_text(engine, web):
    chat = web.site(fallback=Reply())
    rules = rules_for(notify=f"json://{chat.host}:{chat.port}/")
    undercut(engine, rules, 300, name="<!channel>\n@all")
    outbox(engine, rules).deliver()
    lines = [line for each in bodies(chat) for line in each["message"].splitlines()]
    assert len(lines) == 300 and 1 < len(chat.visits) < 10
    assert lines[0] == (
        "Undercut: P0, \u2039!channel\u203a @\u200ball at shop.example: 27.00 EUR, "
        "10.0% below our 30 https://shop.example/0"
    )


def test_a_crawl_that_ends_outwaits_the_claim_of_a_dead_process(engine, web):
    hook = web.site(fallback=Reply())
    undercut(engine, rules := rules_for(webhook=hook.url()), 1)
    claim = {"is_claimed": True, "tries": 1, "next_try_at": utc(time.time() + 0.5)}
    with writing(engine) as connection:
        connection.execute(update(NoticeRow).values(claim))
    alerts = PriceAlerts(engine, lambda: rules)
    alerts.start()
    alerts.finish()
    wait_until(lambda: not alerts.is_busy, "the end")
    assert len(hook.visits) == 1


@on_sqlite
def test_a_webhook_that_hangs_holds_up_no_other(engine, web, caplog):
    stuck, hook = web.site(fallback=HANG), web.site(fallback=Reply())
    undercut(engine, rules := rules_for(webhook=[stuck.url(), hook.url()]), 3)
    alerts = PriceAlerts(engine, lambda: rules)
    alerts.start()
    alerts.finish()
    wait_until(lambda: outbox(engine, rules).waiting() == 3, "the other webhook")
    alerts.stop(0)
    assert len(hook.visits) == 3 and "Not sent yet: 3 price events" in caplog.text


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("when: [undercut]\n      webhook: ftp://h/s3cret", r":4: .*cannot be posted to"),
        ("webhook: http://h/s3cret\n      when: undrcut", r":4: .*did you mean undercut"),
        ("when: undercut", r":3: .*needs a webhook"),
        ("webhook: http://h/s3cret", r":3: .*needs when"),
        ("when: undercut\n      percent: -1", r":4: .*percent"),
        ("when: undercut\n      percent: nan", r":4: .*percent"),
        ("when: undercut\n      domain: a.example", r":4: .*did you mean domains"),
    ],
)
def test_a_bad_rule_is_refused_by_its_line(tmp_path, rule, said):
    (path := tmp_path / "treadlight.yaml").write_text(f"alerts:\n  rules:\n    - {rule}\n")
    with pytest.raises(BadInput, match=said) as refusal:
        load_config(path)
    assert "s3cret" not in str(refusal.value)
