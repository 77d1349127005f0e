"""The amounts in a layout: figures with their currency signs, and cents that stand apart."""

import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from selectolax.lexbor import LexborNode

from crawler.currencies import (
    ANYWHERE,
    Market,
    currencies_of,
    currency_of,
    decimals_of,
)
from crawler.extraction.products.money import figure_value
from crawler.extraction.products.phrases import data, listed
from crawler.extraction.products.visible.layout import LINE_BREAK, Layout
from crawler.extraction.products.visible.names import Role, names_of

_FIGURE = re.compile(
    r"\d{1,3}(?: \d{3}(?!\d)){1,3}(?:\t?[.,]\t?\d{1,3}(?!\d))?"
    r"|\d+(?:(?:\t?[.,'’٬٫，．]\t?|:(?=\d\d ?kr))\d+)*"
)
_SIGN = r"[A-Z]{2} ?\$|[A-Z]{0,3}[$£¥]|S/\.?|[円元원]|[^\W\d_]{1,7}(?:\.[^\W\d_]{1,2})?\.?|[^\w\s]"
_SIGN_BEFORE = re.compile(rf"(?:(?<![^\W\d_])|(?![^\W\d_]))({_SIGN})(\s?)\Z")
_SIGN_AFTER = re.compile(rf"(?:\t?\*{{1,3}})?(\s?)({_SIGN})")
_FOOTNOTE = re.compile(r"\t(?:\d\d?|\d(?:, ?\d)+)\)?(?=\s|\Z)")
_NO_CENTS = re.compile(r"\t?[.,:]\t?[-–—]{1,2}(?!\d)")
_CENTS = re.compile(
    r"(?P<sign>\s?[€$£]?)(?P<gap>\s?[.,]?\s?)(?P<cents>\d\d)(?![\d%)]|[.,]\d)"
    r"|[.,]?(?P<raised>[⁰¹²³⁴-⁹]{2})"
)
_AFTER_CENTS = re.compile(r" ?(?:\*{1,3}|[^\W\d_]{1,3}\.?|[^\w\s%]|/.{1,12})?")
_SPOKEN_CENTS = re.compile(r"\.? (?:[a-z]{1,3} )?(\d\d?) ?([^\W\d_]{2,10})")
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_HAS_FRACTION = re.compile(r"[.,:٫．]\t?\d\d?\Z")
_RANGE = re.compile(r"\s?[-–—~〜]\s?")
_BARE_LABEL = re.compile(r"(?:\D{0,20}[:：] ?)?\d[\d.,'’ ]{0,12}[-–—*]{0,2}")
_IN_A_CODE = re.compile(r"(?<=[A-Z]{2})")
_GAPS = ("", " ", "\t", "\n")
_PIECES_OF_A_PRICE = 30
_MAX_FIGURES = 500


@dataclass(slots=True)
class Amount:
    """A figure that may be money. Its offsets take in its sign."""

    value: Decimal
    sign: str | None
    start: int
    end: int
    piece: int
    """The one with the first digit."""


def amounts_in(layout: Layout, market: Market, *, bare: bool = False) -> list[Amount]:
    """Those with a sign or alone in an element named for a price. With `bare`, any figure."""
    found: list[Amount] = []
    end = 0
    for figure in islice(_FIGURE.finditer(layout.text), _MAX_FIGURES):
        if figure.start() >= end and (amount := _read(layout, figure, market, end, bare)):
            found.append(amount)
            end = amount.end
    return found


def first_amount(node: LexborNode, market: Market = ANYWHERE) -> tuple[Decimal, str | None] | None:
    """The value and sign of the first amount in an element that is not struck out."""
    layout = Layout(node, [], _PIECES_OF_A_PRICE)
    for amount in sorted(amounts_in(layout, market, bare=True), key=lambda each: not each.sign):
        at: LexborNode | None = layout.element(amount.piece)
        while at is not None and at.mem_id != node.mem_id and not names_of(at).is_struck:
            at = at.parent
        if at is not None and at.mem_id == node.mem_id:
            return amount.value, amount.sign
    return None


def _read(
    layout: Layout, figure: re.Match[str], market: Market, floor: int, bare: bool
) -> Amount | None:
    text, digits = layout.text, figure[0]
    start, end = figure.span()
    piece = layout.piece_at(start)
    sign = None
    if before := _sign_before(layout, start, floor, market):
        sign, start = before
    elif _IN_A_CODE.match(text, start):
        return None
    if "\t" in digits and _ends_in_footnote(layout, digits, end):
        digits = digits.rpartition("\t")[0].rstrip(".,\t")
        end = figure.start() + len(digits)
    cents = None
    if dash := _NO_CENTS.match(text, end):
        end = dash.end()
    elif not _HAS_FRACTION.search(digits) and (split := _cents_after(layout, end, sign, market)):
        cents = split["cents"] or split["raised"].translate(_LOWERED)
        sign, end = sign or (split["sign"] or "").strip() or None, split.end()
    if (note := _FOOTNOTE.match(text, end)) and _is_raised(layout, layout.piece_at(end + 1)):
        end = note.end()
    if after := _sign_after(layout, end, digits, sign, market):
        sign, end = after
        if not cents and digits.isdigit() and (spoken := _spoken_cents(text, end)):
            cents, end = spoken[1].zfill(2), spoken.end()
    if not sign and not dash:
        sign = _sign_of_range(text, end, market)
        if not (sign or bare or _is_named_price(layout, piece)):
            return None
    currency = currency_of(sign, market) if sign else next(iter(market.currencies), None)
    value = figure_value(digits.replace("\t", ""), currency, market.decimal_mark)
    if value is None:
        return None
    return Amount(value + Decimal(f"0.{cents}") if cents else value, sign, start, end, piece)


def _sign_before(layout: Layout, start: int, floor: int, market: Market) -> tuple[str, int] | None:
    found = _SIGN_BEFORE.search(layout.text, max(floor, start - 9), start)
    if not found:
        return None
    sign = found[1]
    if not currencies_of(sign, market):
        return ("$", found.end(1) - 1) if sign.endswith("$") else None
    if found[2] == LINE_BREAK and layout.pieces[layout.piece_at(found.start())] != sign:
        return None
    code = layout.text[max(floor, found.start() - 4) : found.start()].rstrip()
    if len(code) == 3 and _settles(code, sign, market):
        return code, found.start() - 4
    return sign, found.start()


def _sign_after(
    layout: Layout, end: int, digits: str, before: str | None, market: Market
) -> tuple[str, int] | None:
    text = layout.text
    found = _SIGN_AFTER.match(text, end)
    if not found:
        return None
    sign = found[2] if currencies_of(found[2], market) else found[2].partition(".")[0]
    stop = found.start(2) + len(sign)
    if not currencies_of(sign, market) or (before and not _settles(sign, before, market)):
        return None
    if sign.isascii() and sign.isalpha() and text[stop : stop + 1].isalpha():
        return None
    if found[1] == LINE_BREAK and layout.pieces[layout.piece_at(stop - 1)].rstrip("* ") != sign:
        return None
    gap = text[stop : stop + 1] if text[stop : stop + 1].isspace() else ""
    following = _FIGURE.match(text, stop + len(gap))
    if following and not _is_signed_after(text, following.end(), market):
        # A sign between two figures goes with the one that has cents, else with the closer one.
        own = (not _HAS_FRACTION.search(digits), _GAPS.index(found[1]), sign in "$£")
        if own > (not _HAS_FRACTION.search(following[0]), _GAPS.index(gap), False):
            return None
    code = text[stop + 1 : stop + 4]
    return (code, stop + 4) if _settles(code, sign, market) else (sign, stop)


def _settles(code: str, sign: str, market: Market) -> bool:
    """As CAD does in "$5 CAD"."""
    return code.isupper() and code != sign and code in currencies_of(sign, market)


def _is_signed_after(text: str, end: int, market: Market) -> bool:
    found = _SIGN_AFTER.match(text, end)
    return bool(found and found[1] != LINE_BREAK and currencies_of(found[2], market))


def _sign_of_range(text: str, end: int, market: Market) -> str | None:
    """In "10 - 20 €" the sign is that of both."""
    dash = _RANGE.match(text, end)
    upper = dash and LINE_BREAK not in dash[0] and _FIGURE.match(text, dash.end())
    if not (upper and (sign := _SIGN_AFTER.match(text, upper.end()))):
        return None
    is_alone = not text[max(0, end - 20) : end].rstrip("0123456789., ")[-1:].isalpha()
    if sign[1] == LINE_BREAK or text[sign.end() : sign.end() + 1].isdigit():
        return None
    return sign[2] if is_alone and currencies_of(sign[2], market) else None


def _ends_in_footnote(layout: Layout, digits: str, end: int) -> bool:
    """As in "costs $249.<sup>1</sup>"."""
    return len(digits.rpartition("\t")[2]) == 1 and _is_raised(layout, layout.piece_at(end - 1))


def _is_raised(layout: Layout, piece: int) -> bool:
    node = layout.element(piece)
    return node.tag == "sup" or bool(node.parent and node.parent.tag == "sup")


def _cents_after(
    layout: Layout, end: int, sign: str | None, market: Market
) -> re.Match[str] | None:
    found = _CENTS.match(layout.text, end)
    if not found or (sign and not decimals_of(currency_of(sign, market))):
        return None
    if found["raised"]:
        return found
    own_sign, gap = found["sign"].strip(), found["gap"]
    if own_sign and sign:
        return None
    piece = layout.piece_at(found.start("cents"))
    if piece == layout.piece_at(end - 1):
        return found if found["sign"] == "€" and not gap else None  # 24€95
    node = layout.element(piece)
    rest = layout.text[found.end() : layout.end_of(piece)]
    if not _AFTER_CENTS.fullmatch(rest) or node.tag in ("a", "ins", "del", "s"):
        return None
    roles = names_of(node).roles
    if Role.FOOTNOTE in roles or (own_sign and rest.strip("* ") and rest[-1] in "€$£"):
        return None
    if gap.strip() or Role.CENTS in roles or _is_raised(layout, piece):
        return found
    # With nothing to mark them as cents, the two must be all that their element holds.
    last = piece
    if piece + 1 < len(layout.pieces) and currencies_of(layout.pieces[piece + 1], market):
        last += 1
    is_last = layout.joint(last + 1) < layout.joint(piece)
    is_plain = not rest or currencies_of(rest.strip(), market)
    is_joined = LINE_BREAK not in found[0] or Role.PRICE in names_of(node.parent or node).roles
    return found if is_last and is_plain and is_joined else None


def _spoken_cents(text: str, end: int) -> re.Match[str] | None:
    """As in "49 euros and 95 cents", which is written for screen readers."""
    found = _SPOKEN_CENTS.match(text, end)
    return found if found and found[2].lower() in listed(data("words")["cents"]) else None


def _is_named_price(layout: Layout, piece: int) -> bool:
    if not _BARE_LABEL.fullmatch(layout.pieces[piece]):
        return False
    node = layout.element(piece)
    if Role.PRICE in names_of(node).roles:
        return True
    parent = node.parent
    is_alone = parent is not None and len(parent.text(strip=True)) <= len(layout.pieces[piece]) + 3
    return bool(parent and is_alone and Role.PRICE in names_of(parent).roles)
