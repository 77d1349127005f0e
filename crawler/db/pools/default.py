"""The default pool, which every domain with no pool of its own borrows.

It is stored as the pool of a row named DEFAULT_POOL, whose assignments are never used themselves.
A borrower gets a copy of one when it first uses that proxy, and keeps its record there. So a pair
that was never used takes no row.
"""

from collections.abc import Collection, Container, Iterable, Sequence
from itertools import product

from sqlalchemy import ColumnElement, Connection, bindparam, delete, select, true, update
from sqlalchemy.orm import aliased

from crawler.db.models import AssignmentRow, DomainRow, table_of
from crawler.db.pools import steps
from crawler.db.sql.statements import chunks
from crawler.db.sql.transactions import insert_into
from crawler.errors import BadInput
from crawler.urls import host_and_parents
from proxies.standing import DEFAULT_POOL

Loan = tuple[str, int]
"""A borrower's name, and the id of an assignment of the default pool."""

# An assignment made in plain SQL counts too, although nothing set `is_pooled` for it.
HAS_A_POOL = DomainRow.is_pooled | (
    select(1).where(AssignmentRow.domain_id == DomainRow.id, ~AssignmentRow.is_borrowed).exists()
)
_ORIGINAL = aliased(AssignmentRow, name="original")
_ROW = aliased(DomainRow, name="default_pool")
_ID = select(_ROW.id).filter_by(domain_name=DEFAULT_POOL).scalar_subquery()
_IS_ITS_ORIGINAL = (_ORIGINAL.domain_id == _ID) & (_ORIGINAL.proxy_id == AssignmentRow.proxy_id)
HAS_AN_ACTIVE_ORIGINAL = select(1).where(_IS_ITS_ORIGINAL, _ORIGINAL.is_active).exists()
_COPIED = ("proxy_id", "priority", "is_active", "disabled_reason", "revision")
_NAMES_PER_STATEMENT = 500


def borrows(domain: str, pooled: Container[str], direct: Container[str]) -> bool:
    """Whether it uses the default pool. A parent's pool, or its going direct, comes first."""
    names = host_and_parents(domain)
    return DEFAULT_POOL in pooled and not any(name in pooled or name in direct for name in names)


def direct_domains(connection: Connection) -> set[str]:
    query = select(DomainRow.domain_name).where(DomainRow.skips_default_pool)
    return set(connection.scalars(query))


def pooled_domains(connection: Connection) -> set[str]:
    """With DEFAULT_POOL, if there is one."""
    return set(connection.scalars(select(DomainRow.domain_name).where(HAS_A_POOL)))


def exists(connection: Connection) -> bool:
    return bool(connection.scalar(select(DomainRow.is_pooled).filter_by(domain_name=DEFAULT_POOL)))


def borrowers(connection: Connection, among: Iterable[str]) -> set[str]:
    if not exists(connection):
        return set()
    pooled, direct = pooled_domains(connection), direct_domains(connection)
    return {name for name in among if borrows(name, pooled, direct)}


def in_pool_of(connection: Connection, domain: str) -> ColumnElement[bool]:
    """Of an assignment: it is the domain's, or one that it borrows and has no copy of yet."""
    its_id = select(_ROW.id).filter_by(domain_name=domain).scalar_subquery()
    is_its_own = AssignmentRow.domain_id == its_id
    if not borrowers(connection, [domain]):
        return is_its_own
    copy = aliased(AssignmentRow, name="copy")
    is_unused = AssignmentRow.proxy_id.not_in(select(copy.proxy_id).filter_by(domain_id=its_id))
    return is_its_own | ((AssignmentRow.domain_id == _ID) & is_unused)


def lend(connection: Connection, domains: Iterable[str], proxy_ids: Collection[int] | None) -> None:
    """Give those that borrow a copy for each proxy, or all, for a change to them alone."""
    if names := borrowers(connection, domains):
        lent = select(AssignmentRow.proxy_id, AssignmentRow.id).filter_by(domain_id=_ID)
        ids = dict(connection.execute(lent).all())
        originals = [ids[key] for key in (ids if proxy_ids is None else proxy_ids) if key in ids]
        if (pairs := len(names) * len(originals)) > steps.MAX_ASSIGNMENTS:
            raise BadInput(
                f"that would make {pairs:,} pairs of domain and proxy, and the limit is "
                f"{steps.MAX_ASSIGNMENTS:,}; nothing was changed. Change the default pool itself, "
                "with --default"
            )
        copies(connection, list(product(names, originals)))


def copies(connection: Connection, loans: Collection[Loan]) -> dict[Loan, int]:
    """Their ids, made at need. A loan that an operator has just ended gets none."""
    found = _existing_copies(connection, loans)
    if not (missing := sorted(set(loans) - found.keys())):
        return found
    steps.add_domains(connection, {domain for domain, _ in missing})
    _copy(connection, missing)
    return _existing_copies(connection, loans)


def drop_copies(connection: Connection, domain_ids: Collection[int]) -> None:
    """Before these domains get assignments of their own."""
    for some in chunks(sorted(domain_ids)):
        chosen = AssignmentRow.is_borrowed & AssignmentRow.domain_id.in_(some)
        connection.execute(delete(AssignmentRow).where(chosen))


def align_copies(connection: Connection) -> None:
    """After an operator's change: drop the copies whose loan has ended, and pass priorities on."""
    is_copy = AssignmentRow.is_borrowed
    has_copies = DomainRow.id.in_(select(AssignmentRow.domain_id).where(is_copy))
    named = select(DomainRow.domain_name, DomainRow.id).where(has_copies)
    if not (ids := dict(connection.execute(named).all())):
        return
    drop_copies(connection, [ids[name] for name in ids.keys() - borrowers(connection, ids)])
    priority = select(_ORIGINAL.priority).where(_IS_ITS_ORIGINAL).scalar_subquery()
    connection.execute(delete(AssignmentRow).where(is_copy, priority.is_(None)))
    outdated = update(AssignmentRow).where(is_copy, AssignmentRow.priority != priority)
    connection.execute(outdated.values(priority=priority))


def _existing_copies(connection: Connection, loans: Collection[Loan]) -> dict[Loan, int]:
    query = (
        select(DomainRow.domain_name, _ORIGINAL.id, AssignmentRow.id)
        .join_from(DomainRow, AssignmentRow)
        .join(_ORIGINAL, _ORIGINAL.proxy_id == AssignmentRow.proxy_id)
        .where(AssignmentRow.is_borrowed)
    )
    found: dict[Loan, int] = {}
    for some in chunks(sorted(loans), _NAMES_PER_STATEMENT):
        names, originals = map(set, zip(*some, strict=True))
        asked = query.where(DomainRow.domain_name.in_(names), _ORIGINAL.id.in_(originals))
        found |= {(name, original): key for name, original, key in connection.execute(asked)}
    return found


def _copy(connection: Connection, loans: Sequence[Loan]) -> None:
    rows = (
        select(DomainRow.id, true(), *(getattr(_ORIGINAL, name) for name in _COPIED))
        .join_from(DomainRow, _ORIGINAL, _ORIGINAL.id == bindparam("original_id"))
        .where(DomainRow.domain_name == bindparam("borrower"))
        .where(~DomainRow.is_pooled, ~DomainRow.skips_default_pool)
    )
    insert = insert_into(table_of(AssignmentRow), connection.dialect.name)
    statement = insert.from_select(["domain_id", "is_borrowed", *_COPIED], rows)
    connection.execute(
        statement.on_conflict_do_nothing(),
        [{"borrower": domain, "original_id": original} for domain, original in loans],
    )
