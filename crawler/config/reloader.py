"""Takes up edits to the config and the watchlist, in a watch and in `serve`."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from crawler.config.config_file import ConfigFile, EditedConfig
from crawler.config.domains import Domains
from crawler.config.edited_files import EditedFiles
from crawler.config.schema import Config
from crawler.errors import TreadlightError
from crawler.hangups import on_hangup
from crawler.sleeper import Sleeper

logger = logging.getLogger(__name__)

_LOOK_EVERY = 0.5
_RETRY_AFTER = 2.0
_REST_PER_SECOND_OF_WORK = 50

Adopt = Callable[[], Awaitable[None]]
"""Makes a config the running one."""


@dataclass
class _Source:
    """The config with its URL lists, or the watchlist."""

    name: str
    files: EditedFiles
    take_up: Callable[[], Awaitable[None]]
    problem: str | None = None
    due_at: float = float("inf")
    """When to read it though its files are the same: what they name may have been put right."""


class Reloader:
    """Reads the config and the watchlist again, in a thread, once they are saved or at SIGHUP.

    An edit that cannot be used is reported once, and changes nothing.
    """

    def __init__(
        self,
        *,
        file: ConfigFile,
        domains: Domains,
        prepare: Callable[[Config], Adopt],
        store_watchlist: Callable[[], None] | None,
        on_edit: Callable[[], None],
        on_problem: Callable[[str | None], None],
    ) -> None:
        """`prepare` and `store_watchlist` block, and raise TreadlightError for a bad edit.

        `on_problem` hears why this process does not run on what the files say, or None.
        """
        self._file, self._domains = file, domains
        self._prepare, self._store_watchlist = prepare, store_watchlist
        self._on_edit, self._on_problem = on_edit, on_problem
        self._restart_keys: list[str] = []
        self._config = _Source("config", file.files, self._take_up_config)
        self._watchlist = _Source("watchlist", file.watchlist_files, self._take_up_watchlist)

    async def keep_looking(self) -> None:
        sleeper = Sleeper()
        with on_hangup(partial(asyncio.get_running_loop().call_soon_threadsafe, sleeper.wake)):
            while True:
                await self.look(at_once=await sleeper.sleep(_LOOK_EVERY))

    async def store_first_watchlist(self) -> None:
        await self._try(self._watchlist, is_asked=False, level=logging.INFO)

    async def look(self, *, at_once: bool = False) -> None:
        await self._look_at(self._config, at_once=at_once)
        # A shop's block goes first, if it was saved with its URLs: it may set a pace or a country.
        if self._store_watchlist and (at_once or self._config.files.are_quiet):
            has_list = self._domains.config.watchlist is not None
            await self._look_at(self._watchlist, at_once=at_once and has_list)

    async def _look_at(self, source: _Source, *, at_once: bool) -> None:
        is_edited = await asyncio.to_thread(source.files.have_changed)
        is_due = is_edited or source.due_at <= time.monotonic()
        if at_once or (is_due and source.files.are_quiet):
            await self._try(source, is_asked=at_once)

    async def _try(self, source: _Source, *, is_asked: bool, level: int = logging.WARNING) -> None:
        started, problem = time.monotonic(), None
        source.files.forget()
        source.due_at = float("inf")
        try:
            await source.take_up()
        except Exception as error:  # Whatever a file holds, it must not end the process.
            is_foreseen = isinstance(error, TreadlightError)
            problem = str(error) if is_foreseen else f"{type(error).__name__}: {error}"
            took = time.monotonic() - started
            source.due_at = time.monotonic() + max(_RETRY_AFTER, took * _REST_PER_SECOND_OF_WORK)
        if await asyncio.to_thread(source.files.have_changed):
            return  # It was caught in the middle of a write, and is read again after that.
        is_news, source.problem = problem != source.problem, problem
        if problem is None:
            logger.log(level, "Took up the %s", source.name)
            self._on_edit()
        elif is_news or is_asked:
            logger.error("Keeping the old %s: %s", source.name, problem)
        restart = _restart_needed(self._restart_keys) if self._restart_keys else None
        problems = (self._config.problem or restart, self._watchlist.problem)
        self._on_problem("; ".join(filter(None, problems)) or None)

    async def _take_up_config(self) -> None:
        before = self._domains.config
        (config, restart_keys), adopt = await asyncio.to_thread(self._read_config)
        if await asyncio.to_thread(self._file.files.have_changed):
            self._config.due_at = 0
            return
        if restart_keys and restart_keys != self._restart_keys:
            logger.warning("%s: %s", self._file.path, _restart_needed(restart_keys))
        self._restart_keys = restart_keys
        await adopt()
        # The config's names say which domain each listed URL belongs to.
        if config.watchlist != before.watchlist or (
            config.watchlist and config.domains.keys() != before.domains.keys()
        ):
            self._watchlist.due_at = 0

    def _read_config(self) -> tuple[EditedConfig, Adopt]:
        edited = self._file.read_again(self._domains.config)
        return edited, self._prepare(edited.config)

    async def _take_up_watchlist(self) -> None:
        await asyncio.to_thread(self._read_watchlist, self._domains.config.watchlist)

    def _read_watchlist(self, path: Path | None) -> None:
        assert self._store_watchlist
        if path:
            self._file.watchlist_files.note(path)
        self._store_watchlist()


def _restart_needed(keys: Sequence[str]) -> str:
    if len(keys) == 1:
        return f"{keys[0]} needs a restart, and keeps its old value until then"
    return f"{', '.join(keys)} need a restart, and keep their old values until then"
