"""Looks at a page from a JavaScript world of our own, which its scripts cannot reach."""

from functools import cache
from importlib.resources import files
from typing import Any

from playwright.async_api import CDPSession

from crawler.browser import limits
from crawler.browser.interface import BrowserFailed
from crawler.browser.messages import Message

_WORLD = "treadlight"


class View:
    """Calls the functions of static/view.js."""

    def __init__(self, session: CDPSession, main_frame: str) -> None:
        self.routed_to: str | None = None
        self._session = session
        self._loaded_url = ""
        self._main_frame = main_frame
        self._world: int | None = None
        session.on("Page.frameNavigated", self._on_navigated)
        session.on("Page.navigatedWithinDocument", self._on_routed)

    async def prepare(self) -> None:
        """Before the document is loaded."""
        add = "Page.addScriptToEvaluateOnNewDocument"
        await self._session.send(add, {"source": _script("prepare.js")})
        await self._session.send(add, {"source": _script("view.js"), "worldName": _WORLD})

    async def shows_price(self) -> bool:
        return bool(await self._call("showsPrice()"))

    async def seconds(self) -> float:
        """By the page's clock."""
        return float(await self._call("performance.now() / 1000"))

    async def scroll_to(self, screen: int) -> bool:
        """Counted from 0. Says whether the page has moved."""
        return bool(await self._call(f"scrollToScreen({screen})"))

    async def has_drawn(self) -> bool:
        """Whether a frame has been drawn since this last said so, or was first asked."""
        return bool(await self._call("hasDrawn()"))

    async def html(self) -> tuple[str, bool]:
        """The page as it is shown, and whether that is all of it."""
        html, is_whole = await self._call(
            f"serialise({limits.MAX_NODES}, {limits.MAX_HTML_LENGTH})"
        )
        return html, is_whole

    def _on_navigated(self, event: Message) -> None:
        if (frame := event["frame"])["id"] == self._main_frame:
            self._world, self._loaded_url = None, frame["url"] + frame.get("urlFragment", "")

    def _on_routed(self, event: Message) -> None:
        if event["frameId"] == self._main_frame:
            self.routed_to = None if event["url"] == self._loaded_url else event["url"]

    async def _call(self, expression: str) -> Any:
        if self._world is None:
            world = await self._session.send(
                "Page.createIsolatedWorld", {"frameId": self._main_frame, "worldName": _WORLD}
            )
            self._world = world["executionContextId"]
        answer = await self._session.send(
            "Runtime.evaluate",
            {"expression": expression, "contextId": self._world, "returnByValue": True},
        )
        if "exceptionDetails" in answer:
            raise BrowserFailed(f"the page could not be read: {answer['result'].get('className')}")
        return answer["result"].get("value")


@cache
def _script(name: str) -> str:
    return files("crawler.browser").joinpath("static", name).read_text("utf-8")
