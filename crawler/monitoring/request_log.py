"""`logs/scraper.log`: a JSON line per request, rotated, and safe for several workers to share."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from concurrent_log_handler import ConcurrentRotatingFileHandler

from crawler.batching import BatchThread
from crawler.db.write.records import AttemptRecord
from crawler.monitoring.words import iso_time
from crawler.politeness.verdict import Verdict
from crawler.urls import without_credentials

logger = logging.getLogger("treadlight.requests")

Logger = logging.Logger | logging.LoggerAdapter[logging.Logger]

ROTATE_AT_BYTES = 10 * 2**20
KEPT_FILES = 5
_LINGER = 0.1


@dataclass(slots=True)
class LogLine:
    """One request, as a line of the log."""

    at: float
    url: str
    domain: str
    verdict: str
    status: int | None = None
    cache: str = "miss"
    delay: float = 0
    """Seconds since the domain's previous response ended."""
    proxy: str | None = None
    ms: int | None = None
    error: str | None = None

    @classmethod
    def of_attempt(cls, attempt: AttemptRecord, delay: float) -> Self:
        return cls(
            at=attempt.at,
            url=attempt.url,
            domain=attempt.domain,
            verdict=attempt.verdict,
            status=attempt.status,
            cache="revalidated" if attempt.verdict == Verdict.NOT_MODIFIED else "miss",
            delay=delay,
            proxy=attempt.proxy,
            ms=attempt.ms,
            error=attempt.error,
        )

    def __str__(self) -> str:
        return json.dumps(
            {
                "time": iso_time(self.at),
                "url": without_credentials(self.url),
                "domain": self.domain,
                "status": self.status,
                "cache": self.cache,
                "delay": round(self.delay, 3),
                "proxy": self.proxy,
                "verdict": self.verdict,
                "ms": self.ms,
                "error": self.error,
            }
        )


class RequestLog:
    """Appends lines to the log file, by default from a thread of its own."""

    def __init__(
        self, path: Path, *, echo: bool = True, logger: Logger = logger, blocking: bool = False
    ) -> None:
        """With `echo`, lines also go to `logger`, at INFO. `blocking` writes each at once."""
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self._echo = logger if echo else None
        self._file = ConcurrentRotatingFileHandler(
            path, maxBytes=ROTATE_AT_BYTES, backupCount=KEPT_FILES, encoding="utf-8", umask=0o077
        )
        self._thread = (
            None if blocking else BatchThread[LogLine]("request-log", self._append, _LINGER)
        )

    def write(self, line: LogLine) -> None:
        if self._thread:
            self._thread.submit(line)
        else:
            self._append([line])
        if self._echo:
            self._echo.info("%s", line)

    def close(self) -> None:
        if self._thread:
            self._thread.close()
        self._file.close()

    def _append(self, lines: list[LogLine]) -> None:
        # As one record, since the handler locks the file for each.
        self._file.handle(logging.makeLogRecord({"msg": "\n".join(map(str, lines))}))
