"""Pages that hang, browsers that die or do not start, and what is left afterwards."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from crawler.browser import chromium, instance, tab
from crawler.browser.interface import BrowserFailed
from crawler.errors import BadInput
from tests.support.loopback import wait_until
from tests.support.paths import ROOT
from tests.support.processes import command_of, descendants, living, naming
from tests.support.programs import require

PAGE = "<script>get('/price').then((text) => show('price', text))</script>"


class HeldReply:
    """A price that is not given until it is released."""

    def __init__(self):
        self.asked, self.released, self.cancelled = (threading.Event() for _ in range(3))

    async def __call__(self, _):
        self.asked.set()
        try:
            while not self.released.is_set():
                await asyncio.sleep(0.02)
        except asyncio.CancelledError:
            self.cancelled.set()
            raise
        return "€5"


def begin_held(render, **visit):
    held = HeldReply()
    page = render.begin(PAGE, {"/price": held}, **visit)
    assert held.asked.wait(120)
    return held, page


def folder_of(processes):
    commands = " ".join(map(command_of, processes))
    return re.search(r"--user-data-dir=(\S+)/profile", commands)[1]


def wait_until_gone(processes, folder):
    def is_gone():
        return not (set(processes) & set(living()) or naming(folder) or Path(folder).exists())

    wait_until(is_gone, "the browser's processes and folder to go")


def test_a_hung_page_fails_alone_and_waiting_for_a_reply_is_no_hang(render, monkeypatch):
    held, waiting = begin_held(render, timeout=30)
    with monkeypatch.context() as patch, pytest.raises(BrowserFailed, match="the page hung"):
        patch.setattr(tab, "HANG_SECONDS", 0.3)
        render("<script>while (true);</script>", timeout=0.3)
    held.released.set()
    assert waiting.result().text("p") == ["€5"]


def test_only_the_pages_own_time_counts(render):
    page = "<script>get('/price').then(() => location = '/done')</script>"
    seen = render(page, {"/price": lambda _: asyncio.sleep(3.1, "")}, timeout=3)
    assert (seen.rendered.cut_short, seen.rendered.moved_to) == (None, "https://shop.test/done")


def test_an_error_in_fetch_is_the_callers_and_cancelling_reaches_fetch(render):
    with pytest.raises(ZeroDivisionError):
        render(PAGE, {"/price": lambda _: 1 / 0})
    held, page = begin_held(render)
    page.cancel()
    assert held.cancelled.wait(60)


def test_a_browser_that_dies_hangs_or_grows_old_is_replaced(own_render, monkeypatch):
    others, render = set(descendants(os.getpid())), own_render()

    def own():
        return set(descendants(os.getpid())) - others

    for victim, blow in [
        ("--remote-debugging-pipe", signal.SIGKILL),
        ("run-driver", signal.SIGSTOP),
    ]:
        held, page = begin_held(render)
        processes = own()
        folder = folder_of(processes)
        commands = {each: command_of(each) for each in processes}
        target = next(p for p, c in commands.items() if victim in c and "--type" not in c)
        with monkeypatch.context() as patch:
            patch.setattr(instance, "ANSWER_SECONDS", 0.2)
            patch.setattr(instance, "_STOP_SECONDS", 0.2)
            os.kill(target, blow)
            with pytest.raises(BrowserFailed, match="the browser"):
                page.result(60)
            assert held.cancelled.is_set()
            wait_until_gone(processes, folder)

    monkeypatch.setattr(chromium, "PAGES_PER_BROWSER", 1)
    held, page = begin_held(render)
    processes = own()
    folder = folder_of(processes)
    assert render(PAGE, {"/price": "€6"}).text("p") == ["€6"]
    held.released.set()
    assert page.result().text("p") == ["€5"]
    wait_until_gone(processes, folder)


CRAWL = """
import asyncio, signal, sys
from pathlib import Path
from crawler.browser.chromium import Chromium
from crawler.browser.interface import Resource, Visit

async def main():
    interrupted = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGINT, interrupted.set)

    async def fetch(request):
        print("asked", flush=True)
        await interrupted.wait()

    html = b"$5<script src=a></script>"
    page = Resource(url="http://shop.test/", status=200, headers=[], body=html)
    visit = Visit(document=page, user_agent="bot", timeout=120)
    chromium = Chromium(Path(sys.argv[1]))
    print("$5" in (await chromium.render(visit, fetch)).html, flush=True)
    await asyncio.Event().wait()

asyncio.run(main())
"""


@pytest.mark.slow
def test_ctrl_c_spares_the_page_in_hand_and_a_kill_leaves_nothing():
    command = [sys.executable, "-c", CRAWL, require("chromium")]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=ROOT, start_new_session=True, **output) as crawl:
        try:
            assert crawl.stdout.readline() == "asked\n"
            os.killpg(crawl.pid, signal.SIGINT)
            assert crawl.stdout.readline() == "True\n"
            processes = descendants(crawl.pid)
            folder = folder_of(processes)
        finally:
            os.killpg(crawl.pid, signal.SIGKILL)
    wait_until_gone(processes, folder)


@pytest.mark.parametrize(
    ("complaint", "words"),
    [
        ("No usable sandbox!", "the sandbox of .* cannot start here"),
        ("libnss3.so: no such file", "does not start as Chromium: libnss3.so: no such file$"),
    ],
)
def test_a_browser_that_cannot_start_says_why(own_render, tmp_path, monkeypatch, complaint, words):
    program = tmp_path / "chromium"
    program.write_text(
        f'#!/bin/sh\necho "$@" > {tmp_path}/arguments\necho "{complaint}" >&2\nexit 1'
    )
    program.chmod(0o755)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(BadInput, match=words):
        own_render(program)(PAGE)
    assert "--no-sandbox" not in (tmp_path / "arguments").read_text()
