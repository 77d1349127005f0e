"""Which domains nothing watches any more."""

from collections.abc import Set
from datetime import datetime, timedelta

from sqlalchemy import Connection, exists, or_, select, true
from sqlalchemy.orm import aliased

from crawler.config.domains import Domains
from crawler.db.control.workers import is_live
from crawler.db.models import DomainStateRow, ListingRow, PageRow, WorkerRow

_IN_USE_FOR = timedelta(days=7)


def removed_domains(connection: Connection, domains: Domains, now: datetime) -> set[str]:
    """Those that a crawl has dropped, and that no listing, feed or other crawl has kept."""
    state, other, lately = DomainStateRow, aliased(DomainStateRow), now - _IN_USE_FOR
    live_crawls = select(WorkerRow.crawl).where(is_live(now))
    has_asked_since = (other.last_request_at > lately) & (
        state.last_request_at.is_(None) | (other.last_request_at > state.last_request_at)
    )
    is_redirected_to = exists().where(
        PageRow.domain == state.domain,
        PageRow.is_watched,
        exists().where(ListingRow.page_key == PageRow.url_key, ListingRow.is_watched == true()),
    )
    query = select(state.domain).where(
        state.is_left_out,
        or_(state.fed_at.is_(None), state.fed_at < lately),
        ~exists().where(ListingRow.is_watched == true(), ListingRow.domain == state.domain),
        ~is_redirected_to,
        ~exists().where(
            other.domain == state.domain,
            ~other.is_left_out,
            other.crawl.in_(live_crawls) | has_asked_since,
        ),
    )
    return {name for name in connection.scalars(query) if not domains.configured_as(name)}


def is_among(name: str, removed: Set[str], domains: Domains) -> bool:
    """A subdomain that is known for its pool goes with its domain."""
    return bool(removed) and (name in removed or domains.of_host(name) in removed)
