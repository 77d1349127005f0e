"""Where an element is: how far from the heading, and whether among other products."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from crawler.currencies import sign_in
from crawler.extraction.products.candidates import Qualifier
from crawler.extraction.products.phrases import phrases_of
from crawler.extraction.products.visible.layout import Layout
from crawler.extraction.products.visible.names import Names, Role, names_of

_ROLE_OF_TAG: dict[str | None, Role] = {
    **dict.fromkeys(("nav", "footer", "template", "select"), Role.ASIDE),
    **dict.fromkeys(("header", "dialog"), Role.BANNER),
    "a": Role.LINK,
    "label": Role.OPTION,
}
_NAMELESS = Names(Role.NONE, Qualifier.NONE)
_TITLES = "h2, h3, h4"
_SHOWY = f"a[href], img, {_TITLES}"
"""What a card presents its product by."""
_SMALL_BOX_DEPTH = 3
_TITLE_LINK = ":is(h2, h3, h4, h5) a[href], a[href] :is(h2, h3, h4, h5)"
_CARD_DEPTH = 10
_LEVELS_THAT_VARY = 2
_LONGEST_CARD = 200
_LONGEST_TITLE = 60
_MAX_SUBHEADINGS = 60
_MAX_CARDS = 50


@dataclass(slots=True)
class Place:
    """An element, seen from the page's heading."""

    node: LexborNode
    names: Names
    outer: "Place | None"
    """None for an element that holds the heading too."""
    steps: int
    """Up from the heading to the element that holds both."""
    within: Role
    """Its own roles, and those of the elements around it that do not hold the heading."""

    @property
    def is_aside(self) -> bool:
        return Role.ASIDE in self.within

    def route(self, limit: int) -> list["Place"]:
        """From this one outwards, short of the element that holds the heading."""
        route: list[Place] = []
        at = self
        while at.outer is not None and len(route) < limit:
            route.append(at)
            at = at.outer
        return route


class Places:
    """The places of one page's elements. Each is worked out once."""

    def __init__(self, layout: Layout, surroundings: list[LexborNode], path: str) -> None:
        self._layout = layout
        self._path = path
        self._known = {
            node.mem_id: Place(node, _NAMELESS, None, steps, Role.NONE)
            for steps, node in enumerate(surroundings)
        }
        self._cards: dict[int, bool] = {}

    def of(self, node: LexborNode) -> Place:
        unknown = []
        at: LexborNode | None = node
        while at is not None and at.mem_id not in self._known:
            unknown.append(at)
            at = at.parent
        if at is None:  # In the <head>.
            return Place(node, _NAMELESS, None, len(self._known), Role.NONE)
        place = self._known[at.mem_id]
        for at in reversed(unknown):
            if place.is_aside:
                self._known[at.mem_id] = place
                continue
            names = names_of(at)
            within = place.within | names.roles | _ROLE_OF_TAG.get(at.tag, Role.NONE)
            if Role.ASIDE in names.roles and self._is_buy_box(at):
                within &= ~Role.ASIDE
            if at.mem_id in self._other_products:
                within |= Role.ASIDE
            place = self._known[at.mem_id] = Place(at, names, place, place.steps, within)
        return place

    def is_own(self, node: LexborNode) -> bool:
        """Whether an element is neither in the page's furniture nor on another product's card."""
        place = self.of(node)
        return not place.is_aside and not self.is_on_card(place)

    def is_on_card(self, place: Place) -> bool:
        route = place.route(_CARD_DEPTH)
        for depth, at in enumerate(route, 1):
            key = at.node.mem_id
            if key not in self._cards:
                self._cards[key] = self._is_card(route[:depth])
            if self._cards[key]:
                return True
        return False

    def is_beside_other_name(self, place: Place, piece: int) -> bool:
        """Whether a piece is in a small box that opens with the name of something else."""
        layout = self._layout
        for at in place.route(_SMALL_BOX_DEPTH):
            box = at.node
            if box.mem_id == place.node.mem_id or not (box.tag == "aside" or box.css_first(_SHOWY)):
                continue
            text = box.text(strip=True)
            for earlier in range(max(layout.heading.stop, piece - _SMALL_BOX_DEPTH), piece):
                if len(text) <= _LONGEST_CARD // 2 and text.startswith(layout.pieces[earlier]):
                    return self._is_other_name(layout.pieces[earlier])
        return False

    def _is_other_name(self, text: str) -> bool:
        layout = self._layout
        if sign_in(text) or text.endswith(":") or not any(map(str.isalpha, text)):
            return False
        if any(text in layout.pieces[at] or layout.pieces[at] in text for at in layout.heading):
            return False
        tables = (("qualifiers", "label_words"), ("pages", "stock"), ("pages", "whole"))
        return not any(phrases_of(*table).meanings(text) for table in tables)

    def _is_buy_box(self, node: LexborNode) -> bool:
        """Right under the heading, with a button and nothing to present another product by."""
        layout = self._layout
        if not layout.heading or layout.heading.stop >= len(layout.pieces):
            return False
        at: LexborNode | None = layout.nodes[layout.heading.stop]
        while at is not None and at.mem_id != node.mem_id:
            at = at.parent
        if at is None or node.css_first(_SHOWY):
            return False
        find = phrases_of("pages", "stock").meanings
        captions = (button.text(strip=True)[:_LONGEST_TITLE] for button in node.css("button"))
        return any({"buy", "OutOfStock"} & set(find(caption)) for caption in captions)

    def _is_card(self, route: list[Place]) -> bool:
        """Whether the route's last element presents some product that has a page of its own."""
        node = route[-1].node
        if node.tag == "a":
            return self._leads_away(node) and bool(node.css_first(f"img, {_TITLES}"))
        if next(node.iter(), None) is None or not node.css_first(_SHOWY):
            return False
        if _has_priced_twin(route):
            is_presented = node.css_first(f"img, {_TITLES}") or self._opens_with_link(node)
            return bool(is_presented) and not self._is_edition(node)
        is_boxed = Role.CARD in route[-1].names.roles or node.tag in ("li", "article", "aside")
        if not (is_boxed or len(route) <= 3) or len(node.text(strip=True)) > _LONGEST_CARD:
            return False
        return bool(node.css_first(_TITLE_LINK)) or (is_boxed and self._opens_with_link(node))

    def _is_edition(self, node: LexborNode) -> bool:
        """Whether a box offers the page's own product, by name, and leads nowhere else."""
        layout = self._layout
        if not layout.heading or layout.pieces[layout.heading.start] not in node.text():
            return False
        return not any(map(self._leads_away, node.css("a[href]")[:_MAX_CARDS]))

    def _opens_with_link(self, node: LexborNode) -> bool:
        link = node.css_first("a[href]")
        if link is None or not self._leads_away(link):
            return False
        title = link.text(strip=True)
        if not title:
            return bool(link.css_first("img"))
        return node.text(strip=True).startswith(title) and not sign_in(title)

    def _leads_away(self, link: LexborNode) -> bool:
        target = (link.attrs.get("href") or "").partition("#")[0].partition("?")[0]
        is_here = len(self._path) > 1 and target.endswith(self._path)
        return bool(target) and not is_here and not target.startswith("javascript")

    @cached_property
    def _other_products(self) -> set[int]:
        """The elements that a heading such as "You may like" introduces."""
        layout, found = self._layout, set()
        later = (piece for piece in layout.subheadings if piece not in layout.heading)
        for piece in islice(later, _MAX_SUBHEADINGS):
            title = layout.pieces[piece] if piece < len(layout.pieces) else ""
            if len(title) > _LONGEST_TITLE:
                continue
            if "other_products" not in phrases_of("pages", "headings").meanings(title):
                continue
            node: LexborNode | None = layout.element(piece)
            while node is not None and not _neighbour(node, "next"):
                node = node.parent
            section = node and _neighbour(node, "next")
            first_kind = section and _kind(section)
            is_opening = layout.joint(piece) < layout.joint(piece + 1)
            for _ in range(_MAX_CARDS):
                if not section or not (is_opening or _kind(section) == first_kind):
                    break
                found.add(section.mem_id)
                section = _neighbour(section, "next")
        return found


def _has_priced_twin(route: list[Place]) -> bool:
    """Whether a sibling of the route's last element comes from the same template."""
    *inner, node = (place.node for place in route)
    own = _kind(node)
    beside = (_neighbour(node, "next"), _neighbour(node, "prev"))
    twins = [twin for twin in beside if twin and _kind(twin) == own]
    twins = [twin for twin in twins if twin.css_first(_SHOWY)]
    # Next to the amount, a reduced price is marked up unlike a regular one.
    for step in reversed(inner[_LEVELS_THAT_VARY:] if twins else []):
        kind = _kind(step)
        twins = [child for twin in twins for child in twin.iter() if _kind(child) == kind]
    return any(
        twin.css_first("[class*=price i]") or sign_in(twin.text(separator=" ", strip=True))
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
