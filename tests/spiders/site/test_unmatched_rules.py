from types import SimpleNamespace

import pytest

from crawler.config.schema import DomainOptions
from crawler.extraction.document import Document
from crawler.extraction.reading import Reading
from crawler.spiders.site import unmatched_rules
from crawler.spiders.site.unmatched_rules import UnmatchedRules

RULES = DomainOptions(fields={"products": {"json": "items"}, "sku": {"json": "id"}}).fields


@pytest.mark.parametrize("watching", [False, True])
def test_one_warning_for_a_domain_whose_rules_match_nowhere(watching, caplog, monkeypatch):
    timers = []
    loop = SimpleNamespace(call_later=lambda _, *call: timers.append(call))
    monkeypatch.setattr(unmatched_rules, "asyncio", SimpleNamespace(get_running_loop=lambda: loop))
    unmatched = UnmatchedRules(watching=watching)
    replies = [("a", b"{}"), ("a", b"{}"), ("b", b"{}"), ("b", b'{"items": [{"id": 1}]}')]

    for number, (domain, body) in enumerate(replies):
        url = f"https://{domain}/{number}"
        reading = Reading.of(Document(body, "application/json"), url, RULES)
        assert reading.is_json_reply
        unmatched.note(domain, url, RULES, reading)
    for callback, key in timers:
        callback(key)

    assert len(caplog.messages) == watching
    unmatched.close()
    [warning] = caplog.messages
    assert warning.startswith("a: ") and warning.endswith("https://a/0")
