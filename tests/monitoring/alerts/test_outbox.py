from pydantic import SecretStr

from crawler.db.connection import open_database
from crawler.db.sql.transactions import writing
from crawler.monitoring.alerts import sending
from crawler.monitoring.alerts.outbox import Outbox
from crawler.monitoring.alerts.recipients import AlertRecipient
from crawler.monitoring.alerts.store import AlertEvent


def test_a_flood_goes_as_one_digest_that_says_where_the_rest_is(tmp_path, monkeypatch):
    sent = []
    monkeypatch.setattr(sending, "send", lambda url, event: sent.append(event) or True)
    engine = open_database(f"sqlite:///{tmp_path}/own.db")
    outbox = Outbox(engine, [AlertRecipient(SecretStr("json://127.0.0.1"), "it")], lambda: 2e9)
    with writing(engine) as connection:
        outbox.add(connection, [AlertEvent("info", "Price change", str(n)) for n in range(32)])
    outbox.deliver()
    outbox.deliver()
    engine.dispose()
    [digest] = sent
    assert digest.title == "32 events"
    assert digest.body.endswith("Price change: 29\nand 2 more, which GET /api/admin/alerts lists")
