"""How a page opens and what else it has: the facts by which a notice is told from content."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, dropwhile, islice

from crawler.extraction.document import Document
from crawler.extraction.notices.amounts import PRICE
from crawler.extraction.notices.kinds import NoticeKind
from crawler.extraction.notices.outline import Line, lines_in
from crawler.extraction.notices.wording import Role, Sign, is_filler, read_data, signs_in

_OPENING_LINES = 8
_OPENING_TEXT = 300
_MOST_LINES = 600
_MOST_READ = 40
_LONGEST_CAPTION = 40
_LINKS_OF_A_BARE_PAGE = 3


class Content:
    """The lines of a page's main content, read no further than a question needs."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.title = Line(document.title or "", "title")
        self.is_overlay = False
        """Whether the lines are those of a banner or dialog, with nothing under it."""
        self.opening: list[Line] = []
        self._rest: Iterator[Line] = iter(())
        body = document.tree.body
        for root in filter(None, (document.tree.css_first("main"), body)):
            self._start(lines_in(root))
            if self.opening:
                break
        if body and self._has_only_a_name() and not document.has(read_data("page")["app_root"]):
            own = self.opening
            self._start(lines_in(body, overlays=True))
            self.is_overlay = self.opening != own

    def _has_only_a_name(self) -> bool:
        """Whether there is nothing, or only a heading that may be the shop's name."""
        if len(self.opening) != 1:
            return not self.opening
        line = self.opening[0]
        return line.tag == "h1" and not any(sign.is_sure for sign in signs_in(line.text))

    def _start(self, lines: Iterator[Line]) -> None:
        self.opening, self._rest = [], lines
        length = count = 0
        for line in islice(lines, _MOST_LINES):
            self.opening.append(line)
            # Links do not count, as they may be a menu that is not marked as one.
            if not line.is_control:
                length += len(line.text)
                count += 1
                if length > _OPENING_TEXT or count == _OPENING_LINES:
                    break

    @cached_property
    def lines(self) -> list[Line]:
        return list(islice(chain(self.opening, self._rest), _MOST_LINES))

    @cached_property
    def heading(self) -> Line | None:
        """The highest of the opening that says more than "Oops!"."""
        headings = [line for line in self.opening if line.is_heading]
        headings.sort(key=lambda line: line.tag)
        telling = (line for line in headings if signs_in(line.text) or not is_filler(line.text))
        return next(telling, None)

    @cached_property
    def from_first_text(self) -> list[Line]:
        """The lines without the links that they start with."""
        return list(dropwhile(lambda line: line.is_control, self.lines))

    def signs_of(self, kind: NoticeKind, line: Line | None) -> list[Sign]:
        """Those that speak for this kind."""
        signs = signs_in(line.text) if line else ()
        return [sign for sign in signs if sign.kind is kind and sign.role is not Role.VETO]

    def all_signs_of(self, kind: NoticeKind) -> list[Sign]:
        lines = self.from_first_text[:_MOST_READ]
        return [sign for line in lines for sign in self.signs_of(kind, line)]

    def other_text(self, kind: NoticeKind, *, captions: bool = True) -> int:
        """The length of the paragraphs that have no sign of this kind."""
        return sum(
            len(line.text)
            for position, line in enumerate(self.from_first_text)
            if line.tag == "p"
            and (captions or not _is_caption(line))
            and (position >= _MOST_READ or not self.signs_of(kind, line))
        )

    @cached_property
    def prose(self) -> int:
        """The length of the paragraphs, without the captions and prices of cards."""
        paragraphs = (line for line in self.lines if line.tag == "p" and not _is_caption(line))
        return sum(len(line.text) for line in paragraphs)

    @cached_property
    def prices(self) -> int:
        return sum(bool(PRICE.search(line.text[:_OPENING_TEXT])) for line in self.lines)

    @property
    def has_button(self) -> bool:
        return any(line.tag == "button" for line in self.lines)

    @property
    def is_article(self) -> bool:
        has_code = any(line.tag == "pre" for line in self.lines)
        return has_code or self._document.has(read_data("page")["article"])

    @property
    def is_framed(self) -> bool:
        """Whether the site's menus are around it."""
        return len(self._document.hrefs) - links_in(self.lines) > _LINKS_OF_A_BARE_PAGE


def links_in(lines: Iterable[Line]) -> int:
    return sum(line.tag == "a" for line in lines)


def _is_caption(line: Line) -> bool:
    """Whether it is as short as the text of a card, or of a banner with an amount."""
    length = len(line.text)
    return length <= _LONGEST_CAPTION or (
        length <= 2 * _LONGEST_CAPTION and bool(PRICE.search(line.text))
    )
