from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePosixPath
from uuid import UUID

from tests.db.samples import column, items


class Colour(Enum):
    RED = "red"


@dataclass
class Size:
    width: Decimal


def test_a_second_delivery_replaces_only_that_requests_items(engine, write):
    others = [{"request_key": "b"}, {"pass_number": 2}, {"crawl": "c"}, {"domain": "d.example"}]
    write(items({"n": 1}, {"n": 2}), *(items({"n": 0}, **other) for other in others))
    write(items({"n": 3}, {"n": 4}), items({"n": 5}))
    assert column(engine, "items", "fields") == [{"n": 0}] * 4 + [{"n": 5}]
    write(items())
    assert column(engine, "items", "fields") == [{"n": 0}] * 4


def test_python_values_become_plain_json(engine, write):
    pairs = [
        (Decimal("19.90"), "19.90"),
        (datetime(2030, 1, 2, 3, tzinfo=UTC), "2030-01-02T03:00:00+00:00"),
        (date(2030, 1, 2), "2030-01-02"),
        (timedelta(minutes=1), 60),
        ({10, 9, "a"}, [9, 10, "a"]),
        ("é".encode(), "é"),
        (b"\xff\x00", "base64:/wA="),
        (UUID(int=0), "00000000-0000-0000-0000-000000000000"),
        (Colour.RED, "red"),
        (PurePosixPath("/a/b"), "/a/b"),
        ((float("nan"), float("inf"), 1.5, True, None), [None, None, 1.5, True, None]),
        ({1: "a\0", "b\ud800": Size(Decimal(2))}, {"1": "a\ufffd", "b\ufffd": {"width": "2"}}),
    ]
    write(items(*({"value": given} for given, _ in pairs)))
    assert column(engine, "items", "fields") == [{"value": stored} for _, stored in pairs]


def test_bad_items_are_set_aside_by_field_and_their_siblings_kept(engine, write, caplog):
    loop = []
    loop.append(loop)
    bad = [{"thing": object()}, {"loop": loop}, {"huge": 10**5000}]
    writer = write(items({"n": 1}, *bad, {"n": 2}))
    assert column(engine, "items", "fields") == [{"n": 1}, {"n": 2}]
    named = [reason.split()[1] for reason in column(engine, "rejects", "reason")]
    assert named == ["'thing'", "'loop'", "'huge'"]
    assert writer.rejected == len(caplog.messages) == 3
