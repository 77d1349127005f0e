"""A change, and the body that showed it."""

from sqlalchemy import Engine, select

from crawler.db.models import BodyRow, ChangeRow
from crawler.db.sql.statements import AnyRow
from crawler.db.sql.transactions import read_rows, read_value
from crawler.db.write.evidence import PROVEN_FIELDS
from crawler.zstd import zstd

_LARGEST_ID = 2**63 - 1


def change_by_id(engine: Engine, change_id: int) -> AnyRow | None:
    if not 0 <= change_id <= _LARGEST_ID:
        return None
    return next(iter(read_rows(engine, select(ChangeRow).filter_by(id=change_id))), None)


def body_by_hash(engine: Engine, content_hash: str | None) -> bytes | None:
    packed = read_value(engine, select(BodyRow.body).where(BodyRow.content_hash == content_hash))
    return packed and zstd.decompress(packed)


def why_no_body(change: AnyRow) -> str:
    """To follow "the page is"."""
    if change.table_name:
        return "not kept for the rows of an item table"
    if change.field not in PROVEN_FIELDS:
        return "not kept, as only those behind a change of price or stock are"
    if change.content_hash is None:
        return "not kept, as an earlier version recorded this change"
    return "no longer kept; see evidence_retention and evidence_max_size"
