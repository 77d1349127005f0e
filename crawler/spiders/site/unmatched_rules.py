"""Warns of a domain whose rules for JSON replies read nothing, as after a slip in a path."""

import asyncio
import logging
from collections.abc import Mapping

from crawler.config.fields import FieldRule, hash_of_rules
from crawler.extraction.reading import Reading

logger = logging.getLogger(__name__)

_WAIT_SECONDS = 300
_Key = tuple[str, str]
"""A domain and the hash of its rules, since they may be edited during a crawl."""


class UnmatchedRules:
    """A later reply may match, so it warns when the crawl ends, or after a wait if it stays up."""

    def __init__(self, *, watching: bool) -> None:
        self._watching = watching
        self._first_misses: dict[_Key, str] = {}
        self._settled: set[_Key] = set()

    def note(self, domain: str, url: str, rules: Mapping[str, FieldRule], reading: Reading) -> None:
        """For a JSON reply. One that is broken is reported as that."""
        key = (domain, hash_of_rules(rules))
        if reading.products:
            self._settled.add(key)
        elif not reading.problem and key not in self._first_misses:
            self._first_misses[key] = url
            if self._watching:
                asyncio.get_running_loop().call_later(_WAIT_SECONDS, self._warn, key)

    def close(self) -> None:
        for key in self._first_misses:
            self._warn(key)

    def _warn(self, key: _Key) -> None:
        if key not in self._settled:
            self._settled.add(key)
            logger.warning(
                "%s: its `fields` found no product in any JSON reply. "
                "To see what each rule matches, run `treadlight extract` on %s",
                key[0],
                self._first_misses[key],
            )
