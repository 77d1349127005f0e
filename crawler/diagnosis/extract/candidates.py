"""The amounts that could have been a product's price, and why each one is or is not."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from crawler.extraction.document import Document
from crawler.extraction.products.candidates import Candidate, Qualifier, Source
from crawler.extraction.products.costs import cost_among, cost_of
from crawler.extraction.products.finding import products_on
from crawler.extraction.products.page import ProductPage
from crawler.extraction.products.ranking import CREDIBLE, is_same
from crawler.extraction.products.visible.prices import shown_prices
from crawler.product import Product

Q = Qualifier
WORDS = {
    Q.STRUCK: "struck out, or a list price",
    Q.FORMER: "a former or recommended price",
    Q.REGULAR: "the regular price, beside a lower one",
    Q.PER_MEASURE: "per weight, volume or dose",
    Q.PER_PIECE: "per piece, metre or pack",
    Q.INSTALMENT: "an instalment",
    Q.MEMBER: "for members, or with a card, an app or a coupon",
    Q.SUBSCRIPTION: "by subscription",
    Q.BULK: "for a bulk order",
    Q.MINIMUM_ORDER: "for a minimum order",
    Q.PACK: "for a pack of several",
    Q.DELIVERY: "for delivery",
    Q.SAVING: "a saving",
    Q.EXTRA: "a tax, deposit, surcharge or total",
    Q.USED: "for a used item",
    Q.PAYMENT_METHOD: "for one way to pay",
    Q.EXPIRED: "expired",
    Q.NOT_YET_VALID: "not valid yet",
    Q.SOLD_OUT: "of a sold-out offer",
    Q.BEFORE_TAX: "before tax",
    Q.RANGE_START: "the low end of a range",
    Q.RANGE_END: "the high end of a range",
    Q.CONVERTED: "an estimate in a second currency",
    Q.AMBIGUOUS: "one of two readings of its figure",
    Q.HIDDEN: "hidden",
    Q.OTHER_PRODUCT: "another product's",
}
"""For every qualifier that can count against an amount."""
_AROUND = 40
_LONGEST_SELECTOR = 60


@dataclass(frozen=True, slots=True)
class Weighed:
    """One candidate, and what became of it."""

    product: int | None
    """The place of its product among the page's."""
    amount: str
    currency: str | None
    source: str
    is_chosen: bool
    why: str
    element: str | None
    """For a visible amount: its tag, with its id or classes."""
    text: str | None


def weigh(document: Document, url: str, read: list[Product]) -> list[Weighed]:
    """`read` is the page's products with `fields` applied. The page is read again without them."""
    if not document.is_html:
        return []
    page = ProductPage(document, url)
    found, shown = products_on(page), shown_prices(page)
    places = {id(product): place for place, product in enumerate(found)}
    weighed = [(places[id(p)], stated, is_shown) for p, stated, is_shown in page.weighed if found]
    results: list[Weighed] = []
    has_listed_shown = False
    for place, stated, is_shown in weighed or [(0, [], True)]:
        choice = _Choice(read[place] if read else None, stated, shown if is_shown else None)
        listed = [*stated, *(shown if is_shown and not has_listed_shown else ())]
        has_listed_shown |= is_shown
        results += dict.fromkeys(choice.results(listed, place if read else None, page))
    return results


class _Choice:
    """Puts the ranking's choice for one product into words."""

    def __init__(
        self, product: Product | None, stated: list[Candidate], shown: list[Candidate] | None
    ) -> None:
        self._product = product
        self._stated = stated
        self._shown = shown or []
        self._price = None
        if product and product.price is not None and product.price_source:
            self._price = Candidate(product.price, product.currency, Source(product.price_source))
        same = (each for each in (*stated, *self._shown) if self._is_the_price(each))
        self._chosen = min(
            (each for each in same if self._price and each.source is self._price.source),
            key=lambda each: cost_of(each) + each.doubt,
            default=None,
        )

    def results(
        self, listed: list[Candidate], place: int | None, page: ProductPage
    ) -> Iterator[Weighed]:
        for each in sorted(listed, key=lambda each: each is not self._chosen):
            is_visible = each.source is Source.VISIBLE
            yield Weighed(
                product=place,
                amount=f"{each.amount:f}",
                currency=each.currency or each.sign,
                source=each.source.value,
                is_chosen=each is self._chosen,
                why="chosen" if each is self._chosen else self._why_not(each),
                element=_element_of(each, page) if is_visible else None,
                text=_text_around(each, page) if is_visible else None,
            )

    def _is_the_price(self, each: Candidate) -> bool:
        price = self._price
        return price is not None and (is_same(price, each) or is_same(each, price))

    def _why_not(self, each: Candidate) -> str:
        is_visible = each.source is Source.VISIBLE
        if self._is_the_price(each) and cost_of(each) < inf:
            return "agrees"
        if faults := self._faults(each):
            return faults
        if self._product is None:
            return "the page does not seem to sell one product"
        if self._price and self._price.source is Source.FIELD:
            return "the price field replaces it"
        if is_visible:
            return self._why_not_shown(each)
        if sightings := [seen for seen in self._shown if is_same(each, seen)]:
            faults = self._faults(min(sightings, key=cost_of))
            return f"where the page shows it: {faults}" if faults else "another ranks higher"
        return "the page does not show it" if self._shown else "another ranks higher"

    def _why_not_shown(self, each: Candidate) -> str:
        if each.doubt > CREDIBLE:
            return "too far from the heading, or not set like a price"
        if self._price is None:
            return "nothing tells it from another amount"
        if self._price.source is not Source.VISIBLE:
            return "not plain enough to overrule the stated price"
        return "another is nearer the heading, or set more like a price"

    def _faults(self, each: Candidate) -> str:
        qualifiers = each.qualifiers
        if each.source is Source.VISIBLE and cost_among(each, self._shown) <= cost_of(each):
            qualifiers &= ~Q.REGULAR
        certain = (words for kind, words in WORDS.items() if kind in qualifiers)
        likely = (f"perhaps {w}" for kind, w in WORDS.items() if kind in each.hints & ~qualifiers)
        return "; ".join((*certain, *likely))


def _element_of(shown: Candidate, page: ProductPage) -> str:
    node = page.layout.element(shown.piece)
    own_id, classes = node.attrs.get("id"), (node.attrs.get("class") or "").split()
    name = f"{node.tag}#{own_id}" if own_id else ".".join((node.tag or "", *classes[:2]))
    return name[:_LONGEST_SELECTOR]


def _text_around(shown: Candidate, page: ProductPage) -> str:
    layout = page.layout
    at = layout.starts[shown.piece]
    start, end = layout.line_around(at)
    return " ".join(layout.text[max(start, at - _AROUND) : min(end, at + 2 * _AROUND)].split())
