"""The things that a page's JSON-LD describes."""

from typing import Any

from selectolax.lexbor import LexborHTMLParser

from crawler.extraction.products.markup.loose_json import parsed
from crawler.extraction.products.values import Thing

# Not itemListElement, isRelatedTo and the like: those hold other pages' products.
_HOLDERS = ("@graph", "mainentity", "object", "isvariantof")
_MAX_DEPTH = 10
_UNREAD = frozenset({"review", "reviews", "image", "itemlistelement", "aggregaterating",
                     "shippingdetails", "hasmerchantreturnpolicy", "@context"})  # fmt: skip


def json_ld_things(tree: LexborHTMLParser) -> list[Thing]:
    things: list[Thing] = []
    for script in tree.tags("script"):
        if "ld+json" in (script.attrs.get("type") or "").lower():
            _collect(_with_plain_keys(parsed(script.text()), _MAX_DEPTH), things)
    _follow_references(things)
    return things


def _with_plain_keys(value: Any, depth: int) -> Any:
    """Shops write `Offers`, `SKU` and `schema:price` too."""
    if not depth:
        return None
    if isinstance(value, list):
        return [_with_plain_keys(each, depth - 1) for each in value]
    if not isinstance(value, dict):
        return value
    plain = {}
    for written, held in value.items():
        key = written.lower()
        if key not in _UNREAD:
            if ":" in key:
                key = key.rpartition(":")[2].rpartition("/")[2]
            plain[key] = held if type(held) is str else _with_plain_keys(held, depth - 1)
    return plain


def _collect(value: Any, things: list[Thing]) -> None:
    if isinstance(value, list):
        for each in value:
            _collect(each, things)
    elif isinstance(value, dict):
        things.append(value)
        if isinstance(offered := value.get("itemoffered"), dict) and "offers" not in offered:
            offer = {key: held for key, held in value.items() if key != "itemoffered"}
            things.append(offered | {"offers": offer})
        for key in _HOLDERS:
            if key in value:
                _collect(value[key], things)


def _follow_references(things: list[Thing]) -> None:
    by_id = {
        thing["@id"]: thing
        for thing in things
        if isinstance(thing.get("@id"), str) and len(thing) > 1
    }

    def followed(value: Any) -> Any:
        if isinstance(value, dict) and len(value) <= 2 and isinstance(value.get("@id"), str):
            return by_id.get(value["@id"], value)
        return value

    for thing in things if by_id else ():
        for key in thing.keys() & {
            "offers",
            "brand",
            "hasvariant",
            "isvariantof",
            "pricespecification",
        }:
            held = thing[key]
            thing[key] = list(map(followed, held)) if isinstance(held, list) else followed(held)
