from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class PageItem:
    """What the `site` spider yields for a page. It goes to the `pages` table, and to `-o` feeds."""

    url: str
    domain: str
    status: int
    title: str | None
    text: str
    content_hash: str
    fetched_at: str
    checked_at: str
    products: list[dict[str, Any]] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    """The required fields that matched nothing."""
