"""Whether a page's wording makes it a notice.

A notice opens the page, and little follows it. The weaker its wording, the less may follow.
"""

import re
from collections.abc import Iterable
from itertools import dropwhile, pairwise

from crawler.extraction.notices.content import Content, links_in
from crawler.extraction.notices.kinds import NoticeKind
from crawler.extraction.notices.outline import Line
from crawler.extraction.notices.wording import Role, Sign, is_filler, read_data, signs_in

_WALLS = (NoticeKind.CONSENT, NoticeKind.AGE, NoticeKind.COUNTRY)
# Characters of paragraphs: in all, and then those that say nothing of the notice.
_MOST_PROSE = dict.fromkeys(NoticeKind, 900) | {NoticeKind.CONSENT: 3000}
_BESIDE_ONE_SIGN = 70
_BESIDE_AN_ALERT = 160
_BESIDE_TWO_SIGNS = 300
_MOST_TEXT_BEFORE = 140
_TERSE_LABEL = 2
_FEW_LINKS = 2
_MOST_LINKS = 12


def kinds_suggested(content: Content) -> list[NoticeKind]:
    """Those that the title or the opening has a phrase of. Most pages have none."""
    kinds = {sign.kind for sign in signs_in(content.title.text) if sign.is_claim}
    text = 0
    for line in content.opening:
        if line.tag == "h1" or (text <= _MOST_TEXT_BEFORE and not line.is_control):
            kinds.update(sign.kind for sign in signs_in(line.text) if _may_open(sign))
        text += len(line.text) if line.tag == "p" else 0
    return [kind for kind in NoticeKind if kind in kinds] if kinds else []


def deciding_sign(kind: NoticeKind, content: Content) -> Sign | None:
    """The phrase that makes the page a notice of this kind, if it is one."""
    if content.prose > _MOST_PROSE[kind] or _is_vetoed(kind, content):
        return None
    sign = _in_headline(kind, content) or _below_headline(kind, content)
    return sign if sign and _has_little_else(sign, content) else None


def _opening_signs(content: Content) -> list[Sign]:
    lines = [content.title, *(line for line in content.opening if not line.is_control)]
    return [sign for line in lines for sign in signs_in(line.text)]


def _may_open(sign: Sign) -> bool:
    """A consent wall may have no more to say than a banner: that the site uses cookies."""
    return sign.is_claim or (sign.kind is NoticeKind.CONSENT and sign.role is Role.CUE)


def _first_sure(signs: Iterable[Sign]) -> Sign | None:
    return next((sign for sign in signs if sign.is_sure), None)


def _first_claim(signs: list[Sign]) -> Sign | None:
    return next((sign for sign in signs if sign.is_claim), None)


def _is_vetoed(kind: NoticeKind, content: Content) -> bool:
    vetoes = [s for s in _opening_signs(content) if s.kind is kind and s.role is Role.VETO]
    headed = _first_sure(content.signs_of(kind, content.heading))
    if kind is NoticeKind.MAINTENANCE and headed and headed.sentence not in _sentences(vetoes):
        # Under "Down for maintenance", a day is when it ends. Only an explanation is content.
        return bool(vetoes) and content.other_text(kind) > _BESIDE_AN_ALERT
    return bool(vetoes)


def _sentences(signs: list[Sign]) -> set[str]:
    return {sign.sentence for sign in signs}


def _in_headline(kind: NoticeKind, content: Content) -> Sign | None:
    heading = content.heading
    headed = content.signs_of(kind, heading)
    # A lower heading that follows content belongs to a banner or a picker.
    if heading and heading.tag != "h1" and _follows_content(kind, heading, content):
        headed = []
    titled = content.signs_of(kind, content.title)
    # A bare 404 in a title may be a model or a page number.
    worded = [s for s in titled if _first_sure(signs_in(s.sentence.replace("404", "")))]
    if sure := _first_sure(headed) or _first_sure(worded if heading else titled):
        return sure
    hint = _first_claim(headed + titled)
    return _borne_out(hint, content) if hint else None


def _borne_out(hint: Sign, content: Content) -> Sign | None:
    """A headline that content could have too, if the rest of the page agrees or is blank."""
    kind = hint.kind
    signs = [sign for sign in content.all_signs_of(kind) if sign.sentence != hint.sentence]
    if sure := _first_sure(signs):
        return sure
    has_cue = any(sign.role is Role.CUE for sign in signs)
    if kind is NoticeKind.CONSENT:
        # A page about cookies has the same words, but nothing to press.
        is_asking = content.has_button or _has_cue_in_link(kind, content) or hint.role is Role.ALERT
        is_short = content.has_button or content.other_text(kind) <= _BESIDE_TWO_SIGNS
        return hint if has_cue and is_asking and is_short else None
    if has_cue:
        return hint if content.other_text(kind) <= _BESIDE_TWO_SIGNS else None
    if content.is_framed or links_in(content.lines) > 1:
        return None
    if hint.role is Role.ALERT:
        return hint if content.other_text(kind) <= _BESIDE_AN_ALERT else None
    is_blank = all(line == content.heading for line in content.lines)
    return hint if is_blank and kind is NoticeKind.MAINTENANCE else None


def _has_cue_in_link(kind: NoticeKind, content: Content) -> bool:
    links = (line for line in content.from_first_text if line.tag == "a")
    return any(content.signs_of(kind, line) for line in links)


def _below_headline(kind: NoticeKind, content: Content) -> Sign | None:
    """A notice in a paragraph or a lower heading, where the headline is the shop's name or none."""
    for position, line in enumerate(content.opening):
        signs = [] if line.is_control else content.signs_of(kind, line)
        sign = _first_sure(signs)
        hint = next(filter(_may_open, signs), None)
        if hint and not sign:
            is_prominent = hint.is_claim and (line.is_heading or not content.heading)
            if is_prominent or _is_all_there_is(kind, content):
                sign = _borne_out(hint, content)
        if sign:
            return sign if _stands_alone(kind, position, content) else None
    return None


def _is_all_there_is(kind: NoticeKind, content: Content) -> bool:
    """Whether a wall's question is all that a bare page has, under at most the shop's name."""
    if kind not in _WALLS or content.is_framed or content.other_text(kind):
        return False
    subject = f"{content.title.text} {content.heading.text if content.heading else ''}"
    if re.search(read_data("page")["policy"], subject):
        return False
    links = [line for line in content.lines if line.tag == "a" and not content.signs_of(kind, line)]
    if not all(re.search(read_data("page")["small_print"], link.text) for link in links):
        return False
    return content.has_button or _has_cue_in_link(kind, content)


def _stands_alone(kind: NoticeKind, position: int, content: Content) -> bool:
    heading, line = content.heading, content.opening[position]
    above = heading if heading in content.opening[:position] else None
    if heading and heading.tag == "h1" and heading != line and not above:
        return False  # A banner above the content.
    if _follows_content(kind, line, content):
        return False
    if above and _is_one_of_many_sections(kind, position, content):
        return False
    if above and kind in _WALLS and _has_text_after_buttons(kind, content):
        return False
    signs = content.all_signs_of(kind)
    if above and _is_stray_label(kind, line, content):
        return False
    is_repeated = len(_sentences(signs)) > 1
    most = _BESIDE_TWO_SIGNS if is_repeated or line.is_heading else _BESIDE_ONE_SIGN
    if kind is NoticeKind.NOT_FOUND and (is_repeated or not above):
        return content.other_text(kind, captions=False) <= _BESIDE_TWO_SIGNS
    if kind in _WALLS and above and content.is_framed and above.text != content.title.text:
        return False  # The heading is the page's own, not the shop's name.
    has_links = links_in(content.from_first_text) > _FEW_LINKS + len(signs)
    return content.other_text(kind) <= most and (kind is NoticeKind.COUNTRY or not has_links)


def _is_stray_label(kind: NoticeKind, line: Line, content: Content) -> bool:
    """A label under another heading may be a table's cell, or an empty category's "Not found"."""
    signs = content.signs_of(kind, line)
    if line.is_heading or any(sign.is_sure and sign.role is not Role.LABEL for sign in signs):
        return False
    is_terse = kind is NoticeKind.NOT_FOUND and len(line.text.split()) <= _TERSE_LABEL
    return bool(content.other_text(kind)) or (is_terse and content.all_signs_of(kind) == signs)


def _follows_content(kind: NoticeKind, line: Line, content: Content) -> bool:
    before = content.opening[: content.opening.index(line)]
    text = sum(
        len(other.text)
        for other in before
        if other.tag == "p" and not content.signs_of(kind, other) and not is_filler(other.text)
    )
    if kind is not NoticeKind.NOT_FOUND and text and any(other.tag == "h1" for other in before):
        return True
    if kind in _WALLS:
        return text > 0 or links_in(before) > 1
    return text > _MOST_TEXT_BEFORE


def _is_one_of_many_sections(kind: NoticeKind, position: int, content: Content) -> bool:
    """Whether it answers a question, or other headings have their own sentences: a help page."""
    before = [line for line in content.opening[:position] if line.is_heading]
    if before and before[-1].text.endswith("?") and not content.signs_of(kind, before[-1]):
        return True
    return any(
        heading.is_heading
        and text.tag == "p"
        and text.text.endswith(".")
        and not (content.signs_of(kind, heading) or content.signs_of(kind, text))
        for heading, text in pairwise(content.lines[position:])
    )


def _has_text_after_buttons(kind: NoticeKind, content: Content) -> bool:
    after = dropwhile(lambda line: line.tag != "button", content.lines)
    return any(line.tag == "p" and not content.signs_of(kind, line) for line in after)


def _has_little_else(sign: Sign, content: Content) -> bool:
    kind = sign.kind
    if content.is_article:
        return False
    if kind is NoticeKind.NOT_FOUND:
        return sign.role is not Role.WITHDRAWAL or not _still_describes_product(content)
    if kind in _WALLS:
        later = [line for line in content.from_first_text[1:] if line.tag == "h1"]
        if any(not content.signs_of(kind, line) for line in later):
            return False
    # A banner over nothing is a page that a script has yet to draw.
    if kind is NoticeKind.CONSENT and content.is_overlay and sign.role in (Role.HINT, Role.CUE):
        headlines = [content.title, *(line for line in content.opening if line.tag == "h1")]
        if not any(content.signs_of(kind, line) for line in headlines):
            return False
    has_few_links = links_in(content.from_first_text) <= _MOST_LINKS
    return content.prices <= 1 and (has_few_links or kind is NoticeKind.COUNTRY)


def _still_describes_product(content: Content) -> bool:
    kind = NoticeKind.NOT_FOUND
    titled = content.signs_of(kind, content.title)
    if any(s.role in (Role.LABEL, Role.STATEMENT) for s in titled + content.all_signs_of(kind)):
        return False
    is_headed = _first_sure(content.signs_of(kind, content.heading))
    most = 0 if not is_headed else _BESIDE_AN_ALERT if _first_sure(titled) else _BESIDE_ONE_SIGN
    return content.other_text(kind, captions=False) > most
