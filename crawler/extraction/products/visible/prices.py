"""The amounts that a visitor sees around the page's heading, as candidates for its price."""

import re
from collections import defaultdict
from decimal import Decimal
from math import log2

from crawler.currencies import Market, currency_of
from crawler.extraction.products.candidates import Candidate, Qualifier, Source
from crawler.extraction.products.page import ProductPage
from crawler.extraction.products.phrases import data
from crawler.extraction.products.visible.amounts import Amount, amounts_in
from crawler.extraction.products.visible.layout import LINE_BREAK, Layout
from crawler.extraction.products.visible.names import Role
from crawler.extraction.products.visible.places import Place
from crawler.extraction.products.visible.rivals import differ_by_tax, qualify_rivals
from crawler.extraction.products.visible.styles import struck_classes
from crawler.extraction.products.visible.wording import Wording, qualifiers_named, wording_of

_MAX_AMOUNTS = 60
_NAMING_LEVELS = 4
_PROSE = 70
_LABEL = 25
_PERCENT = re.compile(r"(?<![\d.,])(\d\d?)\s?%|%(\d\d?)")
_TAX = Qualifier.BEFORE_TAX | Qualifier.WITH_TAX
_REPLACED = Qualifier.STRUCK | Qualifier.FORMER | Qualifier.REGULAR
_SETTLED = Qualifier.STRUCK | Qualifier.OTHER_PRODUCT | Qualifier.DELIVERY
_OF_ONE_AMOUNT = Qualifier.CURRENT | Qualifier.REGULAR | Qualifier.STRUCK | _TAX


def shown_prices(page: ProductPage) -> list[Candidate]:
    """In the page's order. None is in the page's furniture."""
    layout, places = page.layout, page.places
    amounts = _without_run_together(layout, amounts_in(layout, page.market))
    placed: dict[int, Place] = {}
    held: dict[int, set[Decimal]] = defaultdict(set)
    for index, amount in enumerate(amounts):
        if amount.value and not (place := places.of(layout.element(amount.piece))).is_aside:
            placed[index] = place
            for at in place.route(_NAMING_LEVELS):
                held[at.node.mem_id].add(amount.value)
            if len(placed) == _MAX_AMOUNTS:
                break
    found: list[Candidate] = []
    wording = Wording()
    for index, place in placed.items():
        amount = amounts[index]
        currency = currency_of(amount.sign, page.market) if amount.sign else None
        candidate = Candidate(
            amount.value,
            currency,
            Source.VISIBLE,
            sign=amount.sign,
            position=index,
            piece=amount.piece,
        )
        if places.is_on_card(place):
            wording = Wording(Qualifier.OTHER_PRODUCT)
        else:
            wording = wording_of(page, amounts, index, wording.used_until)
            _qualify_by_names(candidate, place, held, wording)
            if Qualifier.DELIVERY in candidate.qualifiers and _is_above_tax_note(layout, amount):
                # The price of the product when it is delivered, and not fetched from a shop.
                candidate.qualifiers &= ~Qualifier.DELIVERY
                candidate.hints &= ~Qualifier.DELIVERY
            candidate.qualifiers |= _column_qualifiers(place)
            if not wording.is_called_price and places.is_beside_other_name(place, amount.piece):
                candidate.hints |= Qualifier.OTHER_PRODUCT
        candidate.qualifiers |= wording.qualifiers
        candidate.hints |= wording.hints
        candidate.doubt = _distance(layout, amount, place)
        candidate.doubt += _looks(layout, amount, place, wording, page.market)
        if any(Role.CHOSEN in at.names.roles for at in place.route(2 * _NAMING_LEVELS)):
            candidate.doubt -= 0.5
        if found:
            _qualify_pair(found[-1], candidate, layout, amounts)
        found.append(candidate)
    if len(found) == 1:
        return found
    _qualify_by_saving(found)
    if len({each.amount for each in found if not each.qualifiers & _SETTLED}) > 1:
        classes = struck_classes(page.tree)
        for each in found if classes else ():
            if _has_class(placed[each.position], classes):
                each.qualifiers |= Qualifier.STRUCK
        qualify_rivals(found, layout, amounts)
    return found


def _column_qualifiers(place: Place) -> Qualifier:
    """What the head of a table's column says of an amount in it."""
    cell = next((at.node for at in place.route(3) if at.node.tag == "td"), None)
    row = cell and cell.parent
    table = row and row.parent and row.parent.parent
    head = table and table.css_first("tr")
    if not (cell and row and head) or head.css_first("td") or head.mem_id == row.mem_id:
        return Qualifier.NONE
    titles, cells = list(head.iter()), [each.mem_id for each in row.iter()]
    if len(titles) != len(cells):
        return Qualifier.NONE
    title = titles[cells.index(cell.mem_id)].text(separator=" ", strip=True)
    return (
        qualifiers_named(title) & ~Qualifier.PER_PIECE if len(title) <= _LABEL else Qualifier.NONE
    )


def _is_above_tax_note(layout: Layout, amount: Amount) -> bool:
    below = layout.text[amount.end : amount.end + _LABEL].strip().partition(LINE_BREAK)[0]
    return bool(qualifiers_named(below) & _TAX)


def _has_class(place: Place, classes: set[str]) -> bool:
    named = ((at.node.attrs.get("class") or "").split() for at in place.route(2))
    return any(not classes.isdisjoint(names) for names in named)


def _qualify_by_saving(found: list[Candidate]) -> None:
    """A saving beside two amounts that is their difference makes the higher one regular."""
    for index, saving in enumerate(found):
        if Qualifier.SAVING in saving.qualifiers:
            beside = [*found[max(0, index - 2) : index], *found[index + 1 : index + 3]]
            for high in beside:
                if any(high.amount - low.amount == saving.amount for low in beside):
                    high.qualifiers |= Qualifier.REGULAR


def _without_run_together(layout: Layout, amounts: list[Amount]) -> list[Amount]:
    """Drops a "$2495" that styles show as $24.95, where screen readers get a copy with a point."""

    def is_run_together(index: int, amount: Amount) -> bool:
        beside = amounts[max(0, index - 1) : index + 2]
        if not any(other.value and amount.value == other.value * 100 for other in beside):
            return False
        node = layout.element(amount.piece)
        return any(at and at.attrs.get("aria-hidden") == "true" for at in (node, node.parent))

    return [amount for index, amount in enumerate(amounts) if not is_run_together(index, amount)]


def _qualify_by_names(
    candidate: Candidate, place: Place, held: dict[int, set[Decimal]], wording: Wording
) -> None:
    """The name of an element that holds much else may be about that. Words outweigh names."""
    for at in place.route(_NAMING_LEVELS):
        if not (named := at.names.qualifiers):
            continue
        if at is not place and Qualifier.DELIVERY in named and at.node.css_first("button"):
            named &= ~Qualifier.DELIVERY  # A buy box, named for the way that it delivers.
        if wording.qualifiers & _TAX:
            named &= ~(_TAX | Qualifier.DELIVERY)
        if at.node.tag in ("del", "s", "strike") or (
            len(held[at.node.mem_id]) == 1 and len(at.node.text(strip=True)) <= 2 * _PROSE
        ):
            candidate.qualifiers |= named
        else:
            candidate.hints |= named & ~_OF_ONE_AMOUNT
    if Qualifier.REGULAR in candidate.qualifiers and _is_struck_by_theme(place):
        candidate.qualifiers |= Qualifier.STRUCK
    if Role.HIDDEN in place.within:
        candidate.qualifiers |= Qualifier.HIDDEN


def _distance(layout: Layout, amount: Amount, place: Place) -> float:
    """Doubt from how far an amount is from the heading, in the tree and in the text."""
    if not layout.heading:
        return 3 + amount.start / 2000
    before = layout.starts[layout.heading[0]] - amount.end
    after = amount.start - layout.end_of(layout.heading[-1])
    if amount.piece in layout.heading:
        return 0 if Role.PRICE in place.within else 3
    far = 0.5 + 0.7 * log2(1 + before / 40) if before >= 0 else 0.5 * log2(1 + max(after, 0) / 150)
    return 0.3 * min(place.steps, 8) + far


def _looks(layout: Layout, amount: Amount, place: Place, wording: Wording, market: Market) -> float:
    """Doubt from what an amount stands in."""
    route = place.route(_NAMING_LEVELS)
    is_in_price = any(Role.PRICE in at.names.roles for at in route)
    is_named = is_in_price or wording.is_called_price
    start, end = layout.line_around(amount.start)
    beside = len(layout.pieces[amount.piece]) - (amount.end - amount.start)
    is_prose = beside > _PROSE or (end - start > 2 * _PROSE and not is_named)
    is_option = any(at.node.tag == "label" and not _is_chosen(at) for at in place.route(6))
    # "8 ft" is seldom forints, nor "DIN 933" dinars.
    may_be_word = (
        (sign := amount.sign or "").isascii()
        and sign.rstrip(".").isalpha()
        and amount.value.as_tuple().exponent == 0
        and currency_of(sign, market) not in (*market.currencies, sign)
        and beside > 0
    )
    return (
        1.2 * (not is_named)
        + 1.5 * (not amount.sign)
        + 5 * (may_be_word and not is_named)
        + (2 if is_prose else 0.8 * (beside > _LABEL and not is_named))
        + wording.has_unknown_lead * (1.3 if is_in_price else 1.7 if is_named else 2.2)
        + wording.has_unknown_trail
        + 1.5 * is_option
        + 0.5 * any(at.node.tag == "aside" for at in route)
        + 2 * (Role.LINK in place.within)
        + 3 * (Role.BANNER in place.within)
    )


def _is_chosen(label: Place) -> bool:
    """Whether the label's radio button, in it or just before it, is checked."""
    before = label.node.prev
    if before is not None and not before.is_element_node:
        before = before.prev
    field = label.node.css_first("input") or before
    return field is not None and field.tag == "input" and "checked" in field.attrs


def _is_struck_by_theme(place: Place) -> bool:
    classes = [(at.node.attrs.get("class") or "").split() for at in place.route(2)]
    return len(classes) == 2 and any(
        rule["element"] in classes[0] and rule["parent"] in classes[1]
        for rule in data("platforms")["struck"]
    )


def _qualify_pair(one: Candidate, other: Candidate, layout: Layout, amounts: list[Amount]) -> None:
    """Of two amounts side by side, one may be the other before a discount or before tax."""
    earlier, later = amounts[one.position], amounts[other.position]
    low, high = sorted((one, other), key=lambda each: each.amount)
    if low.amount == high.amount or later.start - earlier.end > _LABEL:
        return
    around = layout.text[max(0, earlier.start - _LABEL) : later.end + _LABEL]
    rates = (int(found[1] or found[2]) for found in _PERCENT.finditer(around))
    if Qualifier.WITH_TAX in high.qualifiers:
        is_taxed = differ_by_tax(low.amount, high.amount)
        if is_taxed and not low.qualifiers and not high.qualifiers & _REPLACED:
            low.qualifiers |= Qualifier.BEFORE_TAX
    # "10% off with the app" explains the lower one too, but does not make it everyone's.
    elif not low.hints and low.doubt <= high.doubt + 0.5:
        discount = 100 - 100 * low.amount / high.amount
        if any(abs(discount - rate) < 1 for rate in rates):
            high.qualifiers |= Qualifier.REGULAR
