"""An operator's orders to a crawl. Workers read them every two seconds."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Engine, select, update
from w3lib.url import safe_url_string

from crawler.db.models import AddedUrlRow, DomainRow, table_of
from crawler.db.pools.names import known_domain_ids
from crawler.db.sql.columns import utc_now
from crawler.db.sql.statements import writing_alone
from crawler.db.sql.transactions import insert_into, read_rows, writing
from crawler.errors import BadInput
from crawler.urls import host_and_parents, masked, url_key, why_unfetchable, without_credentials


@dataclass(frozen=True, slots=True)
class Orders:
    """The domains that operators have paused, and when they last resumed each."""

    paused: set[str]
    resumed_at: dict[str, float]

    def paused_as(self, domain: str) -> str | None:
        """The domain itself or the parent that is paused, if any."""
        names = host_and_parents(domain) if self.paused else ()
        return next((name for name in names if name in self.paused), None)


def pause_domain(engine: Engine, domain: str) -> None:
    _change(engine, domain, is_active=False, paused_at=utc_now())


def resume_domain(engine: Engine, domain: str) -> None:
    """Lift an operator's pause, or a halt. A pause that the site asked for runs its course."""
    _change(engine, domain, is_active=True, resumed_at=utc_now())


def read_orders(engine: Engine) -> Orders:
    query = select(DomainRow.domain_name, DomainRow.is_active, DomainRow.resumed_at)
    rows = read_rows(engine, query.where(~DomainRow.is_active | DomainRow.resumed_at.is_not(None)))
    paused = {name for name, is_active, _ in rows if not is_active}
    return Orders(paused, {name: at.timestamp() for name, _, at in rows if at})


def why_not_addable(url: str) -> str | None:
    """Why it cannot be a start URL, if so. Never quotes the URL, which may hold a password."""
    if not url.isprintable():
        return "it holds a control character"
    if reason := why_unfetchable(url):
        return reason
    if without_credentials(url) != url:
        return "it holds credentials"
    try:
        # As workers will spell it. Every later crawl would trip over one that they cannot.
        url_key(url), url_key(safe_url_string(url))
    except ValueError:
        return "it is malformed"
    return None


def add_urls(engine: Engine, urls: Sequence[str]) -> int:
    """Add start URLs, all or none. Returns how many were new."""
    for url in urls:
        if reason := why_not_addable(url):
            raise BadInput(f"{masked(url)!r} cannot be added: {reason}")
    # One at a time, so that ids become visible in order: workers read on from their last.
    with writing_alone(engine) as connection:
        add = insert_into(table_of(AddedUrlRow), engine.dialect.name).on_conflict_do_nothing()
        rows = ({"url_key": url_key(url), "url": url, "at": utc_now()} for url in urls)
        return sum(connection.execute(add, row).rowcount for row in rows)


def added_urls(engine: Engine, after_id: int = 0) -> list[tuple[int, str]]:
    query = select(AddedUrlRow.id, AddedUrlRow.url).where(AddedUrlRow.id > after_id)
    return [(key, url) for key, url in read_rows(engine, query.order_by(AddedUrlRow.id))]


def _change(engine: Engine, domain: str, **values: object) -> None:
    with writing(engine) as connection:
        (domain_id,) = known_domain_ids(connection, [domain])
        connection.execute(update(DomainRow).filter_by(id=domain_id).values(values))
