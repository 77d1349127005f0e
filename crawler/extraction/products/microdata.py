"""The things that a page's microdata or RDFa describes."""

from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extraction.products.values import Thing, last_word
from crawler.extraction.products.visible_price import current_text, is_former

_VALUES = frozenset(
    """
    name sku productid mpn identifier gtin gtin8 gtin12 gtin13 gtin14 isbn brand manufacturer url
    price lowprice minprice pricecurrency currency pricetype availability
    """.split()  # noqa: SIM905
)
_MAX_NODES = 3000


class Syntax(NamedTuple):
    """The attributes by which microdata or RDFa marks things up."""

    scope: str
    type: str
    property: str


MICRODATA = Syntax("itemscope", "itemtype", "itemprop")
RDFA = Syntax("typeof", "typeof", "property")


def marked_things(tree: LexborHTMLParser, syntax: Syntax) -> list[Thing]:
    """All of them, nested or not. The first holds the properties that are outside every scope."""
    page: Thing = {}
    things = [page]
    owners: dict[int, Thing] = {}
    for node in tree.css(f":is([{syntax.type}], [{syntax.property}])")[:_MAX_NODES]:
        attributes = node.attributes
        names = [last_word(name) for name in (attributes.get(syntax.property) or "").split()]
        value: object
        if syntax.scope in attributes or syntax.type in attributes:
            thing = {"@type": (attributes.get(syntax.type) or "").split(), "@role": names}
            things.append(thing)
            value = owners[node.mem_id] = thing
        elif _VALUES.isdisjoint(names) or not (value := _value_of(node, names)):
            continue
        for name in names:
            _owner(node, owners, page).setdefault(name, []).append(value)
    return things


def _owner(node: LexborNode, owners: dict[int, Thing], page: Thing) -> Thing:
    parent = node.parent
    while parent is not None:
        if (owner := owners.get(parent.mem_id)) is not None:
            return owner
        parent = parent.parent
    return page


def _value_of(node: LexborNode, names: list[str]) -> str | None:
    attributes = node.attributes
    is_price = "price" in names
    if is_price and is_former(node):
        return None
    stated = attributes.get("content") or attributes.get("value")
    if not stated and ("availability" in names or "url" in names):
        stated = attributes.get("href") or attributes.get("resource")
    if stated:
        return stated
    # The mark keeps "1.299" from being read as a machine's number.
    return f"{current_text(node)} ¤" if is_price else node.text().strip()
