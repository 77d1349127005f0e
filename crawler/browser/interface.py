"""What a browser is given, what it asks for, and what it gives back. Nothing here needs one."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Protocol

Headers = list[tuple[str, str]]
"""With lower-case names, and a pair for each value of a repeated one."""


class Kind(StrEnum):
    """The sorts of thing that are fetched for a page."""

    SCRIPT = auto()
    STYLE = auto()
    DATA = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Subrequest:
    """One thing that a page asks for."""

    kind: Kind
    url: str
    method: str = "GET"
    headers: Headers = field(default_factory=list)
    """With its cookies. Without those of the connection, or any that describe the browser."""
    body: bytes = b""


@dataclass(frozen=True, slots=True, kw_only=True)
class Resource:
    """A whole, decompressed reply, which is no redirect and has been judged fit to run."""

    url: str
    """Where any redirects have ended."""
    status: int
    headers: Headers
    body: bytes


Fetch = Callable[[Subrequest], Awaitable[Resource | None]]
"""None fails the request. It may take minutes, and is cancelled if the page is closed first."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Visit:
    """A document to render, and who is looking at it."""

    document: Resource
    user_agent: str
    cookies: Mapping[str, str] = field(default_factory=dict)
    """Those that were sent for the document."""
    accept_language: str | None = None
    timeout: float
    """Seconds. Time in which the page waits for `Fetch` does not count."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Rendered:
    """A page once its scripts have settled."""

    html: str
    moved_to: str | None = None
    """The URL that it tried to navigate to, which may be its own. That was not fetched."""
    routed_to: str | None = None
    """The URL that its scripts gave it without leaving, as a single-page app's router does."""
    unanswered: tuple[str, ...] = ()
    """WebSockets and event streams that it tried to open."""
    cut_short: str | None = None
    """The limit that it reached, in words. `html` is then the page as it stood."""


class BrowserFailed(Exception):
    """The page hung or the browser crashed. Another try gets a working one."""


class Renderer(Protocol):
    """Renders any number of pages at once, each in a clean context."""

    async def render(self, visit: Visit, fetch: Fetch) -> Rendered:
        """Raises BrowserFailed, or BadInput if no browser can be started."""

    async def close(self) -> None: ...
