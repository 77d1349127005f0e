"""Keeps each domain's last challenge page, so that the operator can see what was recognised."""

import json
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import mkstemp
from urllib.parse import quote

from crawler.extraction.document import Document
from crawler.urls import without_credentials

logger = logging.getLogger(__name__)

MAX_KEPT_CHARACTERS = 2**20


@dataclass(frozen=True, slots=True)
class KeptChallenge:
    """A challenge page, with where and when it was met."""

    domain: str
    url: str
    at: float
    status: int
    reason: str
    html: str
    """The site's own markup: escape it before showing it."""

    def words(self) -> str:
        """Its title and what it tells a visitor, with scripts or without."""
        page = _parsed(self.html)
        without_scripts = _parsed("".join(node.text() for node in page.tree.tags("noscript")))
        return "\n\n".join(filter(None, (page.title, page.text, without_scripts.text)))


def _parsed(html: str) -> Document:
    return Document(html.encode(errors="replace"), "text/html; charset=utf-8")


def challenge_path(state_dir: Path, domain: str) -> Path:
    # Not .html: a browser would run the challenge's scripts, from the operator's own address.
    return state_dir / "challenges" / f"{quote(domain, safe='')[:240]}.txt"


def last_challenge(state_dir: Path, domain: str) -> KeptChallenge | None:
    try:
        facts, _, html = challenge_path(state_dir, domain).read_bytes().decode().partition("\n")
        return KeptChallenge(**json.loads(facts), html=html)
    except (OSError, ValueError, TypeError):
        return None


class ChallengeKeeper:
    """Writes each domain's last challenge page to a file, in a thread of its own."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._thread = ThreadPoolExecutor(1, "challenges")
        self._announced: set[str] = set()
        self._closed = False

    def keep(self, challenge: KeptChallenge) -> None:
        if not self._closed:
            self._thread.submit(self._store, challenge)

    def close(self) -> None:
        self._closed = True
        self._thread.shutdown()

    def _store(self, challenge: KeptChallenge) -> None:
        domain = challenge.domain
        path = challenge_path(self._state_dir, domain)
        try:
            _write(path, challenge)
            where = f"The latest is kept in {path}"
        except OSError as error:
            where = f"It could not be kept in {path}: {error.strerror}"
        if domain not in self._announced:
            self._announced.add(domain)
            logger.warning("%s sent a challenge (%s). %s", domain, challenge.reason, where)


def _write(path: Path, challenge: KeptChallenge) -> None:
    facts = asdict(challenge) | {"url": without_credentials(challenge.url)}
    html = facts.pop("html")[:MAX_KEPT_CHARACTERS]
    path.parent.mkdir(0o700, exist_ok=True)
    descriptor, draft = mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(f"{json.dumps(facts)}\n{html}".encode(errors="replace"))
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
