"""What is stored about rendering: what has paid off, and what has gone wrong."""

from collections.abc import Iterable

from sqlalchemy import Engine, bindparam, exists, or_, select

from crawler.db.models import ListingRow, ProductRow, RenderPatternRow, RenderProblemRow
from crawler.db.sql.statements import AnyRow
from crawler.db.sql.transactions import read_rows, reading
from crawler.politeness.render_policy import Payoff
from crawler.urls import url_key

_KEY = bindparam("key", type_=ProductRow.url_key.type)
_HAS_HAD_A_PRICE = or_(ProductRow.price.is_not(None), ProductRow.last_known.is_not(None))
_IS_PRICED_OR_LISTED = select(
    or_(
        exists().where(ProductRow.url_key == _KEY, _HAS_HAD_A_PRICE),
        exists().where(ProductRow.request_hash == bindparam("request"), _HAS_HAD_A_PRICE),
        exists().where(ListingRow.url_key == _KEY, ListingRow.is_watched),
        exists().where(ListingRow.page_key == _KEY, ListingRow.is_watched),
    )
)


def is_priced_or_listed(engine: Engine, url: str, request_hash: str = "") -> bool:
    """The products of a user's spider are known by their `request_hash`."""
    values = {"key": url_key(url), "request": request_hash}
    with reading(engine) as connection:
        return bool(connection.scalar(_IS_PRICED_OR_LISTED, values))


def latest_problem(engine: Engine, urls: Iterable[str]) -> AnyRow | None:
    query = select(RenderProblemRow).where(RenderProblemRow.url_key.in_([*map(url_key, urls)]))
    return next(iter(read_rows(engine, query.order_by(RenderProblemRow.at.desc()))), None)


def payoffs_of(engine: Engine, domain: str) -> dict[tuple[str, str], Payoff]:
    """By URL pattern and appearance."""
    rows = read_rows(engine, select(RenderPatternRow.__table__).filter_by(domain=domain))
    return {
        (row.pattern, row.appearance): Payoff(
            has_paid=row.has_paid,
            in_vain=row.in_vain,
            tried_at=row.tried_at.timestamp(),
            rules_hash=row.rules_hash,
        )
        for row in rows
    }
