"""One Chromium with no network, and the Playwright driver that runs it."""

import asyncio
import os
import re
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from playwright.async_api import Browser, CDPSession, Error, Playwright, async_playwright

from crawler.browser.interface import BrowserFailed
from crawler.browser.janitor import Janitor
from crawler.errors import BadInput

START_SECONDS = 60
ANSWER_SECONDS = 20
"""A browser that takes longer to open or close a page has hung."""
_PULSE_SECONDS = 1
_STOP_SECONDS = 3

_DISABLED_FEATURES = [
    # Each context has a window, whose toolbar and spare process cost as much as a small page.
    "InitialWebUI",
    "PreloadTopChromeWebUI",
    "SpareRendererForSitePerProcess",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
    # This list takes the place of Playwright's, so here are those of its entries that we need.
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "MediaRouter",
    "OptimizationHints",
    "PaintHolding",
]
_SWITCHES = [
    # With the proxy, these make whatever interception misses fail.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # the headless shell's name
    # Nobody looks at the pixels.
    "--disable-gpu",
    "--disable-3d-apis",
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    "--js-flags=--max-old-space-size=1024",
]
_INHERITED = re.compile(r"PATH|LANG|LC_\w+|TZ|LD_LIBRARY_PATH|FONTCONFIG_\w+|CHROME_DEVEL_SANDBOX")


class Instance:
    """A browser from its start, which begins at once, to its end. It is never restarted."""

    def __init__(self, executable: Path) -> None:
        self.is_lost = False
        """Whether it has crashed, hung, failed to start or been closed."""
        self._executable = executable
        self._janitor = Janitor()
        # Its proxy. The port is ours and nothing listens there, so every connection is refused.
        self._dead_end = socket.socket()
        self._dead_end.bind(("127.0.0.1", 0))
        self._driver: Playwright | None = None
        self._starting = asyncio.create_task(self._start())
        self._pulse: asyncio.Task[None] | None = None
        self._closing: asyncio.Task[None] | None = None

    async def browser(self) -> Browser:
        return await asyncio.shield(self._starting)

    @asynccontextmanager
    async def answering(self) -> AsyncIterator[None]:
        """Around calls that no page can hold up. If they fail, the browser is given up."""
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                yield
        except (TimeoutError, Error) as error:
            self._give_up()
            what = "hung" if isinstance(error, TimeoutError) else "crashed"
            raise BrowserFailed(f"the browser {what}") from error

    async def close(self) -> None:
        await asyncio.shield(self._give_up())

    def _give_up(self) -> asyncio.Task[None]:
        self.is_lost = True
        self._closing = self._closing or asyncio.create_task(self._stop())
        return self._closing

    async def _stop(self) -> None:
        await asyncio.gather(self._starting, return_exceptions=True)
        if self._pulse:
            self._pulse.cancel()
        if self._driver:
            with suppress(TimeoutError, Error):
                await asyncio.wait_for(self._driver.stop(), _STOP_SECONDS)
        await self._janitor.sweep()
        self._dead_end.close()

    async def _start(self) -> Browser:
        try:
            async with asyncio.timeout(START_SECONDS):
                return await self._launch()
        except Exception as error:  # A driver that dies as it starts raises a bare one.
            self._give_up()
            raise self._why_not_started(error) from error

    async def _launch(self) -> Browser:
        folder = self._janitor.folder
        self._driver = await async_playwright().start()
        profile = await self._driver.chromium.launch_persistent_context(
            folder / "profile",
            artifacts_dir=folder / "artifacts",
            executable_path=self._executable,
            args=_SWITCHES,
            proxy={
                "server": f"http://127.0.0.1:{self._dead_end.getsockname()[1]}",
                "bypass": "<-loopback>",
            },
            chromium_sandbox=os.geteuid() != 0,
            # No proxy variable and no secret of ours, and all that it writes stays in the folder.
            env={
                **{name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)},
                "HOME": str(folder),
                "TMPDIR": str(folder),
            },
            # Ctrl-C reaches the driver too, and the pages in hand are to be finished.
            handle_sigint=False,
            timeout=0,
        )
        browser = profile.browser
        assert browser
        browser.on("disconnected", lambda _: self._on_disconnected())
        session = await browser.new_browser_cdp_session()
        processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        main = next(each["id"] for each in processes if each["type"] == "browser")
        self._janitor.watch(*_processes_of(main))
        self._pulse = asyncio.create_task(self._take_pulse(session))
        return browser

    async def _take_pulse(self, session: CDPSession) -> None:
        """No event says that the driver has died, or that either has hung."""
        with suppress(BrowserFailed):
            while True:
                await asyncio.sleep(_PULSE_SECONDS)
                async with self.answering():
                    await session.send("Browser.getVersion")

    def _on_disconnected(self) -> None:
        self._give_up()

    def _why_not_started(self, error: Exception) -> Exception:
        said = str(error)
        if re.search(r"sandboxing failed|No usable sandbox|SUID sandbox|new namespace", said):
            return BadInput(
                f"the sandbox of {self._executable} cannot start here: allow unprivileged user"
                " namespaces, or install the package chromium-sandbox"
            )
        if isinstance(error, TimeoutError):
            return BrowserFailed(f"the browser did not start within {START_SECONDS} s")
        if re.search(r"signal=SIG(KILL|TERM|INT)|Connection closed", said):
            return BrowserFailed("the browser was stopped as it started")
        cause = (re.findall(r"\[err\] (.+)", said) or said.splitlines()[:1] or ["it ended"])[-1]
        return BadInput(f"{self._executable} does not start as Chromium: {cause[:300]}")


def _processes_of(browser: int) -> list[int]:
    """Its group and its driver, for the janitor. Playwright names neither.

    None unless they descend from us: a browser in a container counts its processes otherwise.
    """
    with suppress(OSError):
        group = os.getpgid(browser)
        if not Path("/proc").exists():
            return [-group]
        if _parent_of(driver := _parent_of(group)) == os.getpid():
            return [-group, driver]
    return []


def _parent_of(process: int) -> int:
    return int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])
