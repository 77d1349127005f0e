"""How much one page may ask for, and how long it is watched."""

from enum import Enum

MAX_REQUESTS = 200
MAX_BYTES = 30 * 2**20
"""Of all that a page sends and is sent, after decompression and without the document."""
MAX_NODES = 200_000
MAX_HTML_LENGTH = 10_000_000

QUIET_SECONDS = 10
"""By the page's own clock. It has settled once it has asked for nothing new for this long."""
MAX_PAGE_SECONDS = 60
"""By the page's own clock."""
MAX_SCREENS = 10
"""How far a page is scrolled."""

MAX_REPEATS = 5
"""How often the very same thing is fetched for a page that shows an amount of money."""
MAX_POLLS = 12
"""The same for a page that shows none, and for requests on a timer that differ by a number."""


class Limit(Enum):
    """Why a page was cut short. The value completes "The page ..."."""

    REQUESTS = f"asked for more than {MAX_REQUESTS} things"
    BYTES = f"asked for more than {MAX_BYTES // 2**20} MB"
    SIZE = f"grew past {MAX_NODES:,} nodes or {MAX_HTML_LENGTH:,} characters"
    POLLS = f"asked for the same thing more than {MAX_POLLS} times"
    PAGE_CLOCK = f"was still asking for things after {MAX_PAGE_SECONDS} s by its own clock"
    TIMEOUT = "had not settled within the timeout"

    @property
    def words(self) -> str:
        return f"the page {self.value}"
