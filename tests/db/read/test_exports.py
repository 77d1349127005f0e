import pytest

from crawler.db.read.exports import EXPORTS, export_rows
from crawler.db.sql.columns import utc
from crawler.db.write.records import RejectRecord
from tests.db.samples import DOMAIN, NOON, attempt, items, lamp, page


def test_an_attempt_has_the_documented_fields(engine, write):
    write(attempt(proxy="http://gateway.example:1", proxy_id=4, try_number=2))
    assert list(export_rows(engine, "attempts")) == [
        {
            "url": "https://shop.example/",
            "domain": DOMAIN,
            "at": "2030-01-01T12:00:00.000000+00:00",
            "worker": "worker",
            "proxy": "http://gateway.example:1",
            "proxy_id": 4,
            "try": 2,
            "status": 200,
            "verdict": "ok",
            "error": None,
            "ms": 12,
            "bytes": 345,
        }
    ]


@pytest.mark.parametrize("kind", EXPORTS)
def test_every_kind_is_filtered_by_domain_and_time(engine, write, kind):
    for domain, at in [(DOMAIN, NOON - 1), (DOMAIN, NOON), ("myshop.example", NOON)]:
        url = f"https://www.{domain}/{at}"
        write(
            page(
                url=url,
                domain=domain,
                checked_at=at - 9,
                content_hash="earlier",
                products=[lamp("9")],
            ),
            page(url=url, domain=domain, checked_at=at, products=[lamp("10")]),
            attempt(url=url, domain=domain, at=at),
            items({"n": 1}, url=url, domain=domain, at=at, request_key=url),
            RejectRecord("Book", url, "reason", "content", at),
        )
    assert len(list(export_rows(engine, kind))) == 3
    [row] = export_rows(engine, kind, domain=DOMAIN, since=utc(NOON))
    assert row["url"] == f"https://www.{DOMAIN}/{NOON}"
    assert list(row) == EXPORTS[kind].fields


def test_an_export_under_way_neither_blocks_the_writer_nor_sees_its_rows(engine, write):
    write(*[attempt()] * 500)
    export = export_rows(engine, "attempts")
    next(export)
    write(attempt())
    assert len(list(export)) == 499
