"""How a page opens and what else it has: the facts by which a notice is told from content."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice

from crawler.extraction.document import Document
from crawler.extraction.notices.kinds import NoticeKind
from crawler.extraction.notices.outline import Line, lines_in
from crawler.extraction.notices.wording import Role, Sign, is_filler, read_data, signs_in

_OPENING_LINES = 14
_OPENING_TEXT = 300
_MOST_LINES = 400
_MOST_READ = 40
_LONGEST_CAPTION = 40
_AMOUNT = r"\d(?:[\d.,' ]{0,10}\d)?"
_CURRENCY = (
    r"[$€£¥₹₽₺₴₩₪฿₫円元원]|\b(?:EUR|USD|GBP|CHF|PLN|SEK|NOK|DKK|CZK|RON|TL|Rp)\b"
    r"|(?<![^\W\d])(?:zł|Kč|kr|Ft|lei|руб|грн|лв)\b"
)
_PRICE = re.compile(rf"(?:{_CURRENCY})\.? ?{_AMOUNT}|{_AMOUNT}(?:,-)? ?(?:{_CURRENCY})")


class Content:
    """The lines of a page's main content, read no further than a question needs."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._signs: dict[str, list[Sign]] = {}
        self.is_overlay = False
        """Whether the lines are those of a banner or dialog, with nothing under it."""
        self.opening: list[Line] = []
        self._rest: Iterator[Line] = iter(())
        body = document.tree.body
        for root in filter(None, (document.tree.css_first("main"), body)):
            self._start(lines_in(root))
            if self.opening:
                break
        is_empty = all(line.tag == "h1" for line in self.opening) and len(self.opening) <= 1
        if body and is_empty and not document.has(read_data("page")["app_root"]):
            own = self.opening
            self._start(lines_in(body, overlays=True))
            self.is_overlay = self.opening != own

    def _start(self, lines: Iterator[Line]) -> None:
        self.opening, self._rest = [], lines
        length = 0
        for line in islice(lines, _OPENING_LINES):
            self.opening.append(line)
            length += 0 if line.is_control else len(line.text)
            if length > _OPENING_TEXT:
                break

    @cached_property
    def lines(self) -> list[Line]:
        return list(islice(chain(self.opening, self._rest), _MOST_LINES))

    @cached_property
    def heading(self) -> Line | None:
        """The highest of the opening that says more than "Oops!"."""
        headings = [line for line in self.opening if line.is_heading]
        headings.sort(key=lambda line: line.tag)
        telling = (line for line in headings if self.signs(line.text) or not is_filler(line.text))
        return next(telling, None)

    @cached_property
    def lead(self) -> list[Line]:
        """The opening up to where a link or a later heading starts on something else."""
        start = self.opening.index(self.heading) + 1 if self.heading else 0
        lead = self.opening[:start]
        for line in self.opening[start:]:
            if (line.is_heading or line.tag == "a") and not self.signs(line.text):
                break
            lead.append(line)
        return lead

    def signs(self, text: str) -> list[Sign]:
        if text not in self._signs:
            self._signs[text] = signs_in(text)
        return self._signs[text]

    def signs_of(self, kind: NoticeKind, line: Line | None) -> list[Sign]:
        """Those that speak for this kind."""
        signs = self.signs(line.text) if line else []
        return [sign for sign in signs if sign.kind is kind and sign.role is not Role.VETO]

    def all_signs_of(self, kind: NoticeKind) -> list[Sign]:
        return [sign for line in self.lines[:_MOST_READ] for sign in self.signs_of(kind, line)]

    def other_text(self, kind: NoticeKind) -> int:
        """The length of the paragraphs that have no sign of this kind."""
        return sum(
            len(line.text)
            for position, line in enumerate(self.lines)
            if line.tag == "p" and (position >= _MOST_READ or not self.signs_of(kind, line))
        )

    @cached_property
    def prose(self) -> int:
        """The length of the paragraphs, without the captions and prices of cards."""
        lengths = (len(line.text) for line in self.lines if line.tag == "p")
        return sum(length for length in lengths if length > _LONGEST_CAPTION)

    @cached_property
    def links(self) -> int:
        return sum(line.tag == "a" for line in self.lines)

    @cached_property
    def prices(self) -> int:
        return sum(bool(_PRICE.search(line.text[:_OPENING_TEXT])) for line in self.lines)

    @property
    def states_a_price(self) -> bool:
        """Whether the lead has a line that is little more than a price, as a banner's is not."""
        short = (line.text for line in self.lead if len(line.text) <= _LONGEST_CAPTION)
        remains = (_PRICE.subn("", text) for text in short)
        return any(found and len(rest.split()) <= 1 for rest, found in remains)

    @property
    def is_article(self) -> bool:
        has_code = any(line.tag == "pre" for line in self.lines)
        return has_code or self._document.has(read_data("page")["article"])

    @property
    def is_bare(self) -> bool:
        """Whether even the site's frame is missing."""
        return not self._document.hrefs
