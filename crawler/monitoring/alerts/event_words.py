"""A price event as a message for people."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from crawler.config.price_rules import EventKind
from crawler.monitoring.alerts.store import AlertEvent
from crawler.monitoring.words import one_line, product_label

_COMPARED_WITH = {
    EventKind.UNDERCUT: ("our_price", "our"),
    EventKind.BELOW_TARGET: ("target_price", "the target of"),
    EventKind.PRICE_DROP: ("old_price", "the earlier"),
    EventKind.PRICE_RISE: ("old_price", "the earlier"),
    EventKind.RECORD_LOW: ("old_low", "the last low of"),
}


def in_words(event: Mapping[str, Any]) -> AlertEvent:
    """`event` is what a webhook gets."""
    kind = EventKind(event["event"])
    label = product_label(event["name"], event["sku"])
    own = event["product"] if event["product"] != event["url"] else None
    what = ", ".join(filter(None, (own and own[:200], label))) or "A product"
    says = [f"{what} at {event['domain']}"]
    if event["price"]:
        says.append(f"{event['price']} {event['currency'] or ''}".rstrip() + _gap(kind, event))
    level = "warning" if kind is EventKind.UNDERCUT else "info"
    title = kind.replace("_", " ").capitalize()
    return AlertEvent(level, title, one_line(f"{': '.join(says)} {event['url']}"))


def _gap(kind: EventKind, event: Mapping[str, Any]) -> str:
    if kind not in _COMPARED_WITH:
        return ""
    key, called = _COMPARED_WITH[kind]
    percent = 100 * (Decimal(event["price"]) / Decimal(event[key]) - 1)
    return f", {abs(percent):.1f}% {'above' if percent > 0 else 'below'} {called} {event[key]}"
