"""The templates, and how they write values."""

import re
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from functools import cache
from importlib.resources import files
from urllib.parse import urlencode

from jinja2 import Environment, FunctionLoader, StrictUndefined
from starlette.responses import HTMLResponse

from crawler.config.watchlist.headings import is_product_name
from crawler.db.listings.read import Listing
from crawler.db.read.products.history import price_in
from crawler.db.sql.columns import utc
from crawler.monitoring.comparison import why_not_in_stock
from crawler.monitoring.words import duration, from_now, gone_note, money, percent, plural, size

NOTHING = "–"
_WORD_START = re.compile("(?<=[a-z])(?=[A-Z])")


def number(value: float | None) -> str:
    if value is None:
        return NOTHING
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"


def milliseconds(ms: float | None) -> str:
    if ms is None:
        return NOTHING
    return f"{ms:.0f} ms" if ms < 1000 else f"{ms / 1000:.1f} s"


def cost(amount: float | None) -> str:
    return NOTHING if amount is None else money(amount)


def relative(at: datetime, now: datetime) -> str:
    return "just now" if abs((now - at).total_seconds()) < 1.5 else from_now(at, now)


def date(at: float | datetime) -> str:
    return f"{at if isinstance(at, datetime) else utc(at):%Y-%m-%d %H:%M} UTC"


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since the end is often what tells two variants or URLs apart."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2) :]}"


def amount(price: Decimal | None) -> str:
    """With two decimals, or all that it has. A large round one, as in yen, needs none."""
    if price is None:
        return NOTHING
    whole, _, decimals = f"{price:,f}".partition(".")
    is_plain = not decimals and abs(price) >= 1000
    return whole if is_plain else f"{whole}.{decimals.rstrip('0'):0<2}"


def stock(availability: str | None) -> str:
    """`InStock` is `in stock`."""
    return _WORD_START.sub(" ", (availability or "")[:40]).lower()


def percent_change(old: str | None, new: str | None) -> float | None:
    before, after = price_in(old), price_in(new)
    return float((after - before) / before * 100) if before and after is not None else None


def is_web_url(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def link(path: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{path}?{given}" if given else path


@cache
def resource(folder: str, name: str) -> str:
    """A template or static file, read as package data because the package may be zipped."""
    return (files("crawler.admin.dashboard") / folder / name).read_text(encoding="utf-8")


def product_name(listings: Iterable[Listing]) -> str | None:
    """Ours, if its rows in the watchlist agree on one, and else the first shop's."""
    rows = [*listings]
    ours = {
        cell for row in rows for head, cell in row.columns.items() if cell and is_product_name(head)
    }
    return ours.pop() if len(ours) == 1 else next((row.name for row in rows if row.name), None)


_TEMPLATES = Environment(
    loader=FunctionLoader(lambda name: resource("templates", name)),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    amount=amount,
    cost=cost,
    date=date,
    duration=duration,
    milliseconds=milliseconds,
    number=number,
    percent=percent,
    plural=plural,
    product_name=product_name,
    relative=relative,
    shortened=shortened,
    size=size,
    stock=stock,
)
_TEMPLATES.globals.update(
    gone_note=gone_note, is_web_url=is_web_url, link=link, percent_change=percent_change
)
_TEMPLATES.tests.update(unstocked=why_not_in_stock)


def render(template: str, now: datetime, status: int = 200, **values: object) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(now=now, **values), status)
