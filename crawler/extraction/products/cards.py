"""Tells the cards of listings and carousels, which show other pages' products."""

from selectolax.lexbor import LexborNode

from crawler.extraction.products.money import sign_in
from crawler.extraction.products.page import ProductPage
from crawler.extraction.products.visible_price import PRICE_TAGS

_TITLE_LINK = ":is(h2, h3, h4) a[href], a[href] :is(h2, h3, h4)"
_CARD_DEPTH = 10
_LEVELS_THAT_VARY = 2


def is_of_own_product(page: ProductPage, node: LexborNode) -> bool:
    """Whether the element is neither in the page's furniture nor on another product's card."""
    place = page.route_to(node)
    return place is not None and not is_on_card(place[1])


def is_on_card(route: list[LexborNode]) -> bool:
    """`route` leads from an element up to, but not into, the one that holds the heading."""
    for depth, node in enumerate(route[:_CARD_DEPTH], 1):
        if node.tag == "a" and node.css_first("img, h2, h3, h4"):
            return True
        if _has_priced_twin(route[:depth]) and node.css_first("a[href], img, h2, h3, h4"):
            return True
    return any(node.css_first(_TITLE_LINK) for node in route[:3])


def _has_priced_twin(route: list[LexborNode]) -> bool:
    """Whether a sibling of the route's last element comes from the same template."""
    *inner, node = route
    twins = [each for each in (_neighbour(node, "next"), _neighbour(node, "prev")) if each]
    twins = [twin for twin in twins if _kind(twin) == _kind(node)]
    # Next to the amount, a reduced price is marked up unlike a regular one.
    for step in reversed(inner[_LEVELS_THAT_VARY:]):
        kind = _kind(step)
        twins = [child for twin in twins for child in twin.iter() if _kind(child) == kind]
    return any(
        twin.css_first(PRICE_TAGS) or sign_in(twin.text(separator=" ", strip=True))
        for twin in twins
    )


def _kind(node: LexborNode) -> tuple[str | None, str]:
    classes = (node.attrs.get("class") or "") if node.is_element_node else ""
    return node.tag, classes.strip().partition(" ")[0].rstrip("0123456789")


def _neighbour(node: LexborNode, side: str) -> LexborNode | None:
    other: LexborNode | None = getattr(node, side)
    while other is not None and not other.is_element_node:
        other = getattr(other, side)
    return other
