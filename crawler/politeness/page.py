"""What challenge recognition needs of a parsed response."""

from typing import Protocol


class ParsedPage(Protocol):
    @property
    def is_html(self) -> bool: ...

    @property
    def html(self) -> str: ...

    @property
    def title(self) -> str | None: ...

    @property
    def text(self) -> str: ...

    @property
    def hrefs(self) -> list[str]: ...

    def has(self, selector: str) -> bool: ...


def plain(text: str) -> str:
    return text.lower().replace("’", "'")


def words_of(page: ParsedPage) -> str:
    """The title and the visible text, spelled as phrases are."""
    return plain(f"{page.title or ''} {page.text}")
