"""From the many ways to say it, to schema.org's ItemAvailability."""

import re
from functools import lru_cache

from crawler.extraction.products.phrases import phrases_of

_TERMS = {
    term.lower(): term
    for term in """
    BackOrder Discontinued InStock InStoreOnly LimitedAvailability MadeToOrder OnlineOnly
    OutOfStock PreOrder PreSale Reserved SoldOut
    """.split()  # noqa: SIM905
} | {"oos": "OutOfStock", "false": "OutOfStock", "true": "InStock", "availablefororder": "InStock"}
_WORDED = ("OutOfStock", "PreOrder", "BackOrder", "InStock")
UNAVAILABLE = frozenset({"OutOfStock", "SoldOut", "Discontinued"})
_NOT_A_LETTER = re.compile(r"[^a-z]")


def availability_of(value: object) -> str | None:
    if not isinstance(value, str | bool):
        return None
    return _term_for(str(value)[:200].lower().strip("/ "))


@lru_cache(maxsize=256)
def _term_for(text: str) -> str | None:
    if term := _TERMS.get(_NOT_A_LETTER.sub("", text.rpartition("/")[2].rpartition(":")[2])):
        return term
    said = phrases_of("pages", "stock").meanings(text)
    return next((term for term in _WORDED if term in said), None)
