"""Keeps what a round has found out about a domain's catalogue."""

from dataclasses import asdict
from operator import attrgetter

from sqlalchemy import Connection, select

from crawler.db.models import CatalogueRow, PageRow, table_of
from crawler.db.sql.bulk_update import update_rows
from crawler.db.sql.columns import storable
from crawler.db.sql.statements import chunks
from crawler.db.sql.transactions import upsert_into
from crawler.db.write.records import CatalogueRecord, ReadingRules


def store(connection: Connection, records: list[CatalogueRecord]) -> None:
    upsert = upsert_into(table_of(CatalogueRow), connection.dialect.name)
    for record in sorted(records, key=attrgetter("known.domain", "known.at")):
        _doubt(connection, record.doubted)
        row = asdict(record.known)
        connection.execute(
            upsert, {k: storable(v) if type(v) is str else v for k, v in row.items()}
        )


def _doubt(connection: Connection, keys: list[str]) -> None:
    query = select(PageRow.url_key, PageRow.rules_hash).order_by(PageRow.url_key).with_for_update()
    for some in chunks(sorted(keys)):
        rows = connection.execute(query.where(PageRow.url_key.in_(some))).all()
        read = ((key, ReadingRules.of(rules_hash)) for key, rules_hash in rows)
        doubted = (
            (key, {"rules_hash": str(rules.doubted())})
            for key, rules in read
            if rules.is_of_catalogue
        )
        update_rows(connection, table_of(PageRow), "url_key", doubted)
