"""What the words around each amount say that it is for."""

import re
from dataclasses import dataclass
from functools import cache

from crawler.extraction.products.candidates import Qualifier
from crawler.extraction.products.page import ProductPage
from crawler.extraction.products.phrases import (
    AMOUNT,
    Match,
    Phrases,
    data,
    listed,
    phrases_of,
    tokens,
)
from crawler.extraction.products.visible.amounts import Amount
from crawler.extraction.products.visible.layout import INLINE_BREAK, LINE_BREAK, Layout
from crawler.extraction.products.visible.names import Role

_LONGEST_LEAD = 100
_LONGEST_LABEL = 4
_LONGEST_TRAIL = 50
_CLAUSE_END = re.compile(r"[|•·!?;。]|(?<=[a-z]{7})\. ")
_RATE = re.compile(r"\([-−]?\d[\d., ]{0,5}%[^()]{0,9}\)")
_TIER = re.compile(r"(?!1\b)\d+ ?[-–] ?\d+")
_INTRODUCING = (":", "：", "=")
_MINUS = ("-", "−", "–")
_HARMLESS = Qualifier.CURRENT | Qualifier.WITH_TAX | Qualifier.REGULAR | Qualifier.RANGE_START


@dataclass(slots=True)
class Wording:
    """What is said of one amount."""

    qualifiers: Qualifier = Qualifier.NONE
    hints: Qualifier = Qualifier.NONE
    is_called_price: bool = False
    """A label such as "Price:" leads it."""
    has_unknown_lead: bool = False
    """Words that are in no phrase lead it on its line, and may say that it is something else."""
    has_unknown_trail: bool = False
    used_until: int = 0
    """The offset up to which the text after the amount is about it."""


def qualifiers_named(text: str) -> Qualifier:
    """What a label, such as an offer's name, says of the amount that goes with it."""
    found = Qualifier.NONE
    for meaning in _phrases().meanings(f"{text[:_LONGEST_LEAD]} {AMOUNT}"):
        found |= meaning
    return found


def wording_of(page: ProductPage, amounts: list[Amount], index: int, floor: int) -> Wording:
    """`floor` is where the text that is about the amount before ends."""
    layout = page.layout
    first, last = _copies(amounts, index)
    previous = amounts[first - 1] if first else None
    following = amounts[last + 1] if last + 1 < len(amounts) else None
    start, end = amounts[first].start, amounts[last].end
    if previous and _is_range(layout, previous, amounts[first]):
        return Wording(Qualifier.RANGE_END)
    lead_start = _lead_start(layout, start, previous, floor if first == index else 0)
    if lead_start < start:
        lead_start = _past_hidden(page, lead_start, start)
    lead = _CLAUSE_END.split(layout.text[lead_start:start])[-1]
    before = tokens(lead)
    trail_end = _trail_end(layout, end, following, is_led=bool(before))
    if not (lead or following) and trail_end <= end:
        return Wording()
    trail = _CLAUSE_END.split(layout.text[end:trail_end])[0]
    trail = _RATE.sub(lambda found: " " * len(found[0]), trail)
    words = [*before, AMOUNT, *tokens(trail)]
    wording = Wording(
        is_called_price=len(before) <= _LONGEST_LABEL and "price" in _label_words().meanings(lead)
    )
    matches = _phrases().find(words) if len(words) > 1 else []
    at = len(before)
    leads_next = following and trail_end == following.start and trail.endswith(" ")
    known = {at for match in matches for at in range(match.start, match.end)}
    on_line = at - len(tokens(lead.rpartition(LINE_BREAK)[2]))
    wording.has_unknown_lead = any(
        _is_unknown(words[place]) for place in range(on_line, at) if place not in known
    )
    if max(known, default=0) <= at:
        wording.has_unknown_trail = any(map(_is_unknown, tokens(re.split(r"[\t\n]", trail)[0])))
    if _TIER.fullmatch(lead.strip()):
        wording.hints |= Qualifier.BULK
    for match in matches:
        if match.start <= at < match.end:
            wording.qualifiers |= match.meaning
            if match.end > at + 1:
                wording.used_until = end + _length_of(trail, match.end - at - 1)
        elif match.end <= at:
            if _is_label(layout, lead, start, words, matches, match):
                wording.qualifiers |= match.meaning
            else:
                wording.hints |= match.meaning & ~_HARMLESS
        elif not leads_next and _is_covered(words, matches, at + 1, len(words)):
            if trail[0] not in (INLINE_BREAK, LINE_BREAK) or trail.startswith(("\t(", "\t（")):
                wording.qualifiers |= match.meaning
            else:
                wording.hints |= match.meaning & ~_HARMLESS
            wording.used_until = end + len(trail)
    if lead.endswith(_MINUS) or (
        lead.strip() in _MINUS and amounts[first].piece not in layout.heading
    ):
        wording.qualifiers |= Qualifier.SAVING
    elif lead.endswith("+"):
        wording.qualifiers |= Qualifier.EXTRA
    if following and _is_range(layout, amounts[last], following):
        wording.qualifiers |= Qualifier.RANGE_START
    return wording


def _copies(amounts: list[Amount], index: int) -> tuple[int, int]:
    """An amount and its copy for screen readers share the words before and after them."""

    def is_copy(at: int) -> bool:
        if not 0 < at < len(amounts):
            return False
        one, other = amounts[at - 1], amounts[at]
        return one.value == other.value and other.start - one.end <= 1

    return index - is_copy(index), index + is_copy(index + 1)


def _is_range(layout: Layout, low: Amount, high: Amount) -> bool:
    between = layout.text[low.end : min(high.start, low.end + 9)].strip().lower()
    return low.value < high.value and between in _range_words()


def _lead_start(layout: Layout, start: int, previous: Amount | None, floor: int) -> int:
    """The amount's line, and the line before if it can be this amount's label."""
    text = layout.text
    floor = max(floor, start - _LONGEST_LEAD, previous.end if previous else 0)
    if layout.heading and (heading_end := layout.end_of(layout.heading[-1])) <= start:
        floor = max(floor, heading_end)
    if previous and start - previous.end < 2 * _LONGEST_LEAD:
        floor = max(floor, _widest_gaps(layout, previous.end, start)[0])
    line = layout.line_around(start)[0]
    if line <= floor + 1:
        return min(max(floor, line), start)
    if len(text[line:start].split()) > 1:
        return line
    above = layout.line_around(line - 1)[0]
    if above < floor:
        return line
    label, piece = text[above : line - 1], layout.piece_at(line)
    opening, closing = layout.joint(layout.piece_at(above)), layout.joint(piece)
    if opening < closing or label.endswith(_INTRODUCING):
        return above
    words = tokens(label)
    is_label = opening == closing and _is_covered(words, _phrases().find(words), 0, len(words))
    return above if is_label else line


def _past_hidden(page: ProductPage, lead_start: int, start: int) -> int:
    """Templates keep a hidden "Was:" before a price that is not reduced."""
    layout = page.layout
    own = layout.piece_at(start)
    for piece in range(own, max(layout.piece_at(lead_start + 1), 0) - 1, -1):
        if Role.HIDDEN in page.places.of(layout.element(piece)).within:
            return lead_start if piece == own else max(lead_start, layout.end_of(piece))
    return lead_start


def _trail_end(layout: Layout, end: int, following: Amount | None, *, is_led: bool) -> int:
    """The amount's line, and the line after if the two are alone in an element."""
    text = layout.text
    ceiling = min(end + _LONGEST_TRAIL, following.start if following else len(text))
    line = layout.line_around(end - 1)[1]
    if following and following.start - end < 2 * _LONGEST_LEAD:
        early, late = _widest_gaps(layout, end, following.start)
        ceiling = min(ceiling, late)
        is_last = text[following.end : following.end + 1] in ("", LINE_BREAK)
        shared = text[early:late].strip() if late == following.start <= line else ""
        if shared.endswith(_INTRODUCING) or (shared[:1].isupper() and is_led and is_last):
            ceiling = max(early, text.rfind(INLINE_BREAK, end, late - 1))
            return end + len(re.split(r"[(,]| (?=[A-Z][^ ]* ?[^ ]*:)", text[end:ceiling])[0])
    if line != end or line + 1 >= ceiling:
        return min(line, ceiling)
    below = layout.line_around(line + 1)[1]
    is_boxed = layout.joint(layout.piece_at(below - 1) + 1) < layout.joint(layout.piece_at(end + 1))
    return below if below <= ceiling and (is_boxed or text[end + 1] == "/") else line


def _widest_gaps(layout: Layout, end: int, start: int) -> tuple[int, int]:
    """Where the markup parts two amounts most, first and last. Text between those is shared."""
    pieces = range(layout.piece_at(end - 1) + 1, layout.piece_at(start) + 1)
    if not pieces:
        return end, start
    widths = [
        (layout.joints[at], layout.text[layout.starts[at] - 1] != LINE_BREAK) for at in pieces
    ]
    least = min(widths)
    gaps = [layout.starts[at] for at, width in zip(pieces, widths, strict=True) if width == least]
    return gaps[0] - 1, gaps[-1]


def _is_label(
    layout: Layout,
    lead: str,
    start: int,
    words: list[str],
    matches: list[Match[Qualifier]],
    match: Match[Qualifier],
) -> bool:
    """Whether a phrase before an amount is surely about it, and not a badge that stands there."""
    at = words.index(AMOUNT)
    last_part = re.split(r"[\t\n]", lead.rstrip())[-1]
    is_in_last_part = match.start >= at - len(tokens(last_part))
    if not is_in_last_part:
        return _is_covered(words, matches, 0, at)
    if lead[-1] not in (INLINE_BREAK, LINE_BREAK) or last_part.endswith(_INTRODUCING):
        return True
    if any(other.start < at < other.end for other in matches):
        return True
    # Text that is not wrapped, in the element that holds the amount, is its sentence.
    piece = layout.piece_at(start)
    holder, node = layout.element(piece - 1), layout.nodes[piece]
    for _ in range(3):
        node = node.parent or node
        if node.mem_id == holder.mem_id and lead[-1] == INLINE_BREAK:
            return True
    return _is_covered(words, matches, at - len(tokens(last_part)), at)


def _is_covered(words: list[str], matches: list[Match[Qualifier]], start: int, end: int) -> bool:
    """Whether these words are nothing but phrases and what any label holds."""
    spans = [(match.start, match.end) for match in matches]
    spans += [(match.start, match.end) for match in _label_words().find(words)]
    return all(any(low <= at < high for low, high in spans) for at in range(start, end))


def _length_of(text: str, count: int) -> int:
    """The characters that the first tokens of a text take up, to the end of a word."""
    for word in re.finditer(r"\S+", text):
        if (count := count - len(tokens(word[0]))) <= 0:
            return word.end()
    return len(text)


def _is_unknown(word: str) -> bool:
    """A compound such as "dealer's price" is a price, but not plainly everyone's."""
    return len(word) > 1 and word.isalpha() and word not in _plain_words()


@cache
def _plain_words() -> frozenset[str]:
    return frozenset(tokens(data("words")["price"] + data("qualifiers")["label_words"]["filler"]))


@cache
def _range_words() -> frozenset[str]:
    return frozenset(listed(data("words")["range"]))


def _label_words() -> Phrases[str]:
    return phrases_of("qualifiers", "label_words")


@cache
def _phrases() -> Phrases[Qualifier]:
    found = []
    for name in ("qualifiers", "conditions"):
        for key, lists in data(name)["qualifiers"].items():
            either = listed(lists.get("either_side", ""))
            phrases = [*listed(lists.get("phrases", "")), *either]
            phrases += [f"{AMOUNT} {phrase}" for phrase in either]
            phrases += [f"{each[:-1]} : {AMOUNT}" for each in phrases if each.endswith(AMOUNT)]
            found += [(Qualifier[key.upper()], phrase) for phrase in phrases]
    return Phrases(found)
