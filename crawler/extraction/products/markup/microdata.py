"""The things that a page's microdata or RDFa describes."""

from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.extraction.products.candidates import Source
from crawler.extraction.products.page import ProductPage
from crawler.extraction.products.values import Thing, last_word
from crawler.extraction.products.visible.amounts import first_amount
from crawler.extraction.products.visible.names import names_of

_VALUES = frozenset(
    """
    name sku productid mpn identifier gtin gtin8 gtin12 gtin13 gtin14 isbn brand manufacturer url
    price lowprice minprice pricecurrency currency pricetype availability highprice itemcondition
    pricevaliduntil validfrom validthrough valueaddedtaxincluded unitcode unittext value minvalue
    validformembertier eligiblecustomertype pricecomponenttype billingduration color size
    """.split()  # noqa: SIM905
)
_LINKED = frozenset({"availability", "url", "itemcondition", "pricetype", "pricecomponenttype",
                     "validformembertier", "eligiblecustomertype"})  # fmt: skip
_MAX_NODES = 3000
_MAX_PRICES = 300


class Syntax(NamedTuple):
    """The attributes by which microdata or RDFa marks things up."""

    scope: str
    type: str
    property: str
    source: Source
    sign: str
    """A selector that matches on any page that uses it."""


MICRODATA = Syntax("itemscope", "itemtype", "itemprop", Source.MICRODATA, "[itemprop]")
RDFA = Syntax("typeof", "typeof", "property", Source.RDFA, "[typeof]")


def marked_things(page: ProductPage, syntax: Syntax) -> list[Thing]:
    """All of them, nested or not. The first holds the properties that are outside every scope."""
    outside: Thing = {}
    things = [outside]
    owners: dict[int, Thing] = {}
    prices = 0
    for node in page.tree.css(f":is([{syntax.type}], [{syntax.property}])")[:_MAX_NODES]:
        attributes = node.attributes
        names = [last_word(name) for name in (attributes.get(syntax.property) or "").split()]
        value: object
        if syntax.scope in attributes or syntax.type in attributes:
            thing = {"@type": (attributes.get(syntax.type) or "").split(), "@role": names}
            things.append(thing)
            value = owners[node.mem_id] = thing
        elif (
            ("price" in names and (prices := prices + 1) > _MAX_PRICES)
            or _VALUES.isdisjoint(names)
            or not (value := _value_of(node, names, page))
        ):
            continue
        for name in names:
            _owner(node, owners, outside).setdefault(name, []).append(value)
    return things


def _owner(node: LexborNode, owners: dict[int, Thing], outside: Thing) -> Thing:
    parent = node.parent
    while parent is not None:
        if (owner := owners.get(parent.mem_id)) is not None:
            return owner
        parent = parent.parent
    return outside


def _value_of(node: LexborNode, names: list[str], page: ProductPage) -> object:
    attributes = node.attributes
    is_price = "price" in names
    if is_price and not _is_own_price(node, page):
        return None
    stated = attributes.get("content") or attributes.get("value")
    if not stated and not _LINKED.isdisjoint(names):
        stated = attributes.get("href") or attributes.get("resource")
    if stated or not is_price:
        return stated or node.text().strip()
    # As a number, so that a "1.299" for people is not read again as a machine's.
    shown = first_amount(node, page.market)
    return shown and shown[0]


def _is_own_price(node: LexborNode, page: ProductPage) -> bool:
    """Cards that have no scope of their own put their prices in the page's product."""
    parent = node.parent
    if names_of(node).is_struck or (parent is not None and parent.tag in ("del", "s")):
        return False
    return node.tag == "meta" or not page.places.of(node).is_aside
