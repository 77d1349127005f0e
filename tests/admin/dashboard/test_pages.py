import json
from datetime import timedelta

from crawler.db.models import AlertRow, AttemptRow, ChangeRow, DomainRow, DomainStateRow
from crawler.db.read.dashboard import timeline
from crawler.db.sql.columns import utc, utc_now
from crawler.monitoring.challenges import ChallengeKeeper, KeptChallenge
from tests.db.samples import NOON, row, table

MARKUP = """"'></title></pre><img class=planted src=x><script class=planted></script>"""


def change(**row):
    plain = {"url_key": "key", "url": "https://a.test/", "domain": "a.test", "at": utc_now()}
    return plain | {"name": "Tea", "sku": None, "currency": "EUR", "field": "price"} | row


def test_text_from_sites_stays_text(get, add, tmp_path):
    texts = dict.fromkeys(["name", "sku", "currency", "old", "new"], MARKUP)
    add(ChangeRow, change(**texts, url="javascript:void(0)"))
    gate = {"concurrency": 1, "delay": 1, "is_halted": True, "reason": MARKUP}
    counts = {"queued": 0, "given_up": 0, "updated_at": utc_now()}
    add(DomainStateRow, {"domain": "a.test", "crawl": "site", **gate, **counts})
    alert = {"kind": "halted", "subject": "", "message": MARKUP, "fired_at": utc_now()}
    add(AlertRow, alert | {"domain": "a.test"})
    keeper = ChallengeKeeper(tmp_path)
    keeper.keep(KeptChallenge("a.test", "https://a.test/", 0, 403, MARKUP, MARKUP))
    keeper.close()

    for path in (
        "/",
        f"/?q={MARKUP}",
        "/domains/a.test",
        "/domains/a.test/challenge",
        f"/changes?q={MARKUP}",
        "/changes",
        "/changes/1",
    ):
        page = get(path)
        assert MARKUP in page.xpath("string(//main)").get()
        assert not page.css(".planted, [style], [href^=javascript]")
    assert MARKUP in get("/domains/a.test").css("pre::text").get()


def test_lists_are_paged_and_searched(get, add):
    assert "No domains yet" in get("/").get() and "No changes yet" in get("/changes").get()
    add(DomainRow, *({"domain_name": f"{n:02}.test", "is_active": n != 7} for n in range(52)))
    add(ChangeRow, *(change(old=str(n), new=str(n + 1)) for n in range(52)))

    def names(path):
        return get(path).css(".name a::text").getall()

    assert names("/")[:2] == ["07.test", "00.test"]
    assert names(get("/").css("[rel=next]").attrib["href"]) == ["50.test", "51.test"]
    assert names("/?state=paused") == names("/?q=07") == ["07.test"]
    older = get(get("/changes").css("[rel=next]").attrib["href"])
    assert older.css("tbody tr::attr(id)").getall() == ["change-2", "change-1"]
    for path in ("/domains/unknown.test", "/changes/99"):
        assert "There is no such" in get(path, 404).get()


def test_a_price_chart_begins_at_the_last_change_of_currency(get, add):
    steps = [
        ("price", "EUR", "10", "11"),
        ("currency", "SEK", "EUR", "SEK"),
        ("price", "EUR", "115", "12"),  # As an earlier version recorded the way back.
        ("currency", "EUR", "SEK", "EUR"),
        ("price", "EUR", "12", "13"),
    ]
    for minute, (field, currency, old, new) in zip([0, 1, 2, 2, 3], steps, strict=True):
        add(
            ChangeRow, change(field=field, currency=currency, old=old, new=new, at=utc(60 * minute))
        )
    assert [text.strip() for text in get("/changes/1").css(".tiles b::text").getall()] == [
        "13.00",
        "12.00",
        "13.00",
    ]


def test_requests_fall_into_their_buckets(engine, add):
    now = utc(6000)
    plain = {"url": "", "domain": "a.test", "worker": "", "try_number": 1, "ms": 1, "bytes": 0}
    for seconds, verdict, delay in [(0, "ok", 1000), (0.2, "challenge", 2000), (9, "gone", 4000)]:
        at = now - timedelta(seconds=seconds)
        add(AttemptRow, plain | {"at": at, "verdict": verdict, "delay_ms": delay})

    assert timeline(engine, "a.test", now, 10, 3) == [
        (5980, 0, 0, 0, None),
        (5990, 1, 1, 0, 3),
        (6000, 1, 0, 0, 1),
    ]


def test_a_row_of_an_item_table_has_a_history_of_its_own(get, engine, write):
    books = table(engine, {"isbn": "text", "text": "text", "price": "float"})
    for at, (text, price) in enumerate([("old", 1e300), (MARKUP, 2.5)]):
        fields = {"text": text, "price": price}
        write(*(row(books, fields | {"isbn": isbn}, at=NOON + at) for isbn in "12"))
    assert set(get("/changes").css("a.name::text").getall()) == {"books: isbn=1", "books: isbn=2"}
    history = get("/changes/1")
    assert history.css("h1::text").get() == "books: isbn=1"
    assert len(history.css("tbody tr")) == 2
    assert "old" in history.css("tbody").get() and not history.css(".planted")
    latest = json.loads(get("/api/admin/changes?limit=1").css("body ::text").get())
    assert latest["items"][0]["key"] == {"isbn": "2"}
