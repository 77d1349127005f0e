"""Reads the messages of scrapy-redis's `<spider>:start_urls` feed."""

import json
from typing import Any
from urllib.parse import urlencode

from scrapy import Request, Spider

from crawler.engine.keys import FED
from crawler.urls import why_unfetchable

_FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def requests_from(message: bytes, spider: Spider) -> list[Request]:
    """A URL, or JSON with `url` and perhaps `method` and `meta`; other keys are form data."""
    if own_reader := getattr(spider, "make_request_from_data", None):
        made = own_reader(message)
        return [made] if isinstance(made, Request) else list(made or ())
    text = message.decode().strip()
    fields: dict[str, Any] = json.loads(text) if text.startswith("{") else {"url": text}
    url, method = str(fields.pop("url", "")), str(fields.pop("method", "GET")).upper()
    if reason := why_unfetchable(url):
        raise ValueError(f"its URL cannot be fetched: {reason}")
    meta, form = {**fields.pop("meta", {}), FED: url}, urlencode(fields, doseq=True)
    if method != "GET":
        return [Request(url, None, method, _FORM, form, meta=meta, dont_filter=True)]
    return [
        Request(f"{url.partition('?')[0]}?{form}" if form else url, meta=meta, dont_filter=True)
    ]
