"""Looks at a page from a JavaScript world of our own, which its scripts cannot reach."""

from functools import cache
from importlib.resources import files
from typing import Any

from playwright.async_api import CDPSession

from crawler.browser import limits
from crawler.browser.interface import BrowserFailed

_WORLD = "treadlight"


class View:
    """Calls the functions of static/view.js."""

    def __init__(self, session: CDPSession, main_frame: str) -> None:
        self._session = session
        self._main_frame = main_frame
        self._world: int | None = None

    async def prepare(self) -> None:
        """Before the document is loaded."""
        add = "Page.addScriptToEvaluateOnNewDocument"
        await self._session.send(add, {"source": _script("prepare.js")})
        await self._session.send(add, {"source": _script("view.js"), "worldName": _WORLD})

    async def shows_price(self) -> bool:
        return bool(await self._call("showsPrice()"))

    async def scroll(self) -> bool:
        """Down by a screen. False at the end of the page."""
        return bool(await self._call("scrollOn()"))

    async def has_drawn(self) -> bool:
        """Whether a frame has been drawn since this last said so, or was first asked."""
        return bool(await self._call("hasDrawn()"))

    async def html(self) -> tuple[str, bool]:
        """The page as it is shown, and whether that is all of it."""
        html, is_whole = await self._call(
            f"serialise({limits.MAX_NODES}, {limits.MAX_HTML_LENGTH})"
        )
        return html, is_whole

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
