"""The report, from visits that the writer has stored."""

import csv
import io
import json
from datetime import datetime
from xml.etree import ElementTree
from zipfile import ZipFile

import openpyxl
import pytest

from crawler.config.watchlist import read_watchlist
from crawler.db.listings.added import add_listings
from crawler.db.listings.sync import store_watchlist
from crawler.db.sql.columns import utc
from crawler.monitoring.report import csv_file, json_lines, terminal, workbook
from crawler.monitoring.report.contents import Report
from tests.db.samples import lamp, on_sqlite

HOUR = 3600


@pytest.fixture
def listed(shop, tmp_path):
    """Writes the watchlist, in which `@/` is the shop. Unless `edited`, a crawl takes it up."""

    def write_list(*rows, header="product,our_price,url", edited=False):
        (tmp_path / "list.csv").write_text("\n".join([header, *rows]).replace("@/", shop.url("/")))
        if not edited:
            store_watchlist(shop.engine, shop.domains, read_watchlist(tmp_path / "list.csv").rows)

    return write_list


@pytest.fixture
def report(shop, tmp_path):
    def read(hours=24):
        watchlist, since = read_watchlist(tmp_path / "list.csv"), utc(shop.at - hours * HOUR)
        return Report.read(shop.engine, shop.domains, watchlist, since=since, now=utc(shop.at))

    return read


def written(write, report):
    write(out := io.StringIO(), report)
    return out.getvalue()


def as_json(report):
    return [json.loads(line) for line in written(json_lines.write_json_lines, report).splitlines()]


def as_workbook(report):
    workbook.write_workbook(out := io.BytesIO(), report)
    return openpyxl.load_workbook(out)


def by_heading(sheet, line):
    return {heading.value: cell for heading, cell in zip(sheet[1], sheet[line], strict=True)}


@on_sqlite
def test_a_stale_price_is_given_only_as_the_last_known(shop, listed, report):
    listed("K,30,@/a", "K,30,@/b", "K,30,@/c")
    shop.visit("/a", lamp("9.00"))
    shop.visit("/b", lamp("28.00"))
    shop.visit("/c", lamp("27.00"))
    [row] = as_json(report())
    assert (row["lowest_price"], row["gap"], row["gap_percent"]) == ("27.00", "3.00", 11.11)
    old = row["offers"][0]
    assert (old["price"], old["cause"], old["last_price"]) == (None, "stale", "9.00")
    assert old["last_price_at"] == "2030-01-01T13:00:00.000+00:00"
    [cells] = csv.DictReader(io.StringIO(written(csv_file.write_csv, report())))
    assert cells["shop.example price"] == "27.00"
    assert "stale" in cells["not_compared"]


def test_what_moved_is_measured_from_the_start_of_the_period(shop, listed, report):
    listed("K,30,@/a", "T,10,@/b")
    for price in ("31.00", "29.00", "25.00", "29.00", "29.00"):
        shop.visit("/a", lamp(price))
    shop.visit("/b", lamp("12.00"))

    def moved(hours):
        kettle, first_seen = (row["offers"][0]["moved"] for row in as_json(report(hours)))
        assert first_seen is None
        return kettle and (kettle["old_price"], kettle["new_price"], kettle["changes"])

    assert moved(24) == ("31.00", "29.00", 3)
    assert moved(2.5) == ("25.00", "29.00", 1)
    assert moved(1.5) is None
    assert "31.00 -> 29.00 EUR (-6.5%), in 3 changes" in written(terminal.write_text, report())
    assert "back where it was" in written(terminal.write_text, report(3.5))


class Terminal(io.StringIO):
    def isatty(self):
        return True


@on_sqlite
@pytest.mark.parametrize("width", [40, 80, 90, 200])
def test_a_terminal_gets_every_word_whole_in_lines_that_fit(
    shop, listed, report, monkeypatch, width
):
    header = "product,our_price,url,Note"
    listed("K,30,@/a,A long note about the kettle", "L,5,@/b,Another", header=header)
    shop.visit("/a", lamp("31.00"))
    shop.visit("/a", lamp("27.00"))
    monkeypatch.setenv("COLUMNS", str(width))
    terminal.write_text(out := Terminal(), report())
    shown, piped = out.getvalue(), written(terminal.write_text, report())
    assert max(map(len, shown.splitlines())) <= width
    assert set(shown.split()) == set(piped.split())
    assert (shown == piped) == (width == 200)


@on_sqlite
def test_an_edit_shows_at_once_and_changes_nothing(shop, listed, report):
    listed("K,30,@/a", "Gone,5,@/gone")
    add_listings(shop.engine, shop.domains, [shop.url("/pasted"), shop.url("/now-listed")])
    shop.visit("/a", lamp("27.00"))
    listed("007,25,@/a", "007,25,@/now-listed", "New,1,@/new", edited=True)
    before = shop.listings
    renamed, new, pasted = as_json(report())
    assert (renamed["product"], renamed["gap"], len(renamed["offers"])) == ("007", "-2.00", 2)
    assert new["offers"][0]["cause"] == "unvisited"
    assert (pasted["product"], pasted["our_price"]) == (shop.url("/pasted"), None)
    assert shop.listings == before


@on_sqlite
def test_a_product_with_a_price_and_no_url_has_its_row(shop, listed, report):
    rows = ("Kettles,,,", "N,5 €,,Acme", "K,30,,", "K,,@/a,", "P,20 €,,Bolt")
    listed(*rows, header="product,our_price,url,Brand")
    add_listings(shop.engine, shop.domains, [shop.url("/pasted")], "P")
    shop.visit("/pasted", lamp("18.00"))
    assert [
        (row["product"], row["our_price"], row["gap"], len(row["offers"]), row["columns"]["Brand"])
        for row in as_json(report())
    ] == [
        ("K", "30.00", None, 1, ""),
        ("P", "20.00", "2.00", 1, "Bolt"),
        ("N", "5.00", None, 0, "Acme"),
    ]
    assert "no URL" in by_heading(as_workbook(report())["Products"], 4)["Not compared"].value
    assert "the watchlist has no URL for it" in written(terminal.write_text, report())


@on_sqlite
def test_the_workbooks_parts_are_in_the_order_that_excel_needs(shop, listed, report):
    listed("K,30,@/a")
    shop.visit("/a", lamp("27.00"))
    workbook.write_workbook(out := io.BytesIO(), report())
    orders = {
        "workbook": "bookViews sheets definedNames",
        "styles": "numFmts fonts fills borders cellStyleXfs cellXfs cellStyles",
        "worksheets/sheet1": "dimension sheetViews cols sheetData autoFilter hyperlinks pageSetup "
        "ignoredErrors",
    }
    for part, order in orders.items():
        root = ElementTree.fromstring(ZipFile(out).read(f"xl/{part}.xml"))
        assert [child.tag.rpartition("}")[2] for child in root] == order.split()


@on_sqlite
def test_a_new_row_does_not_take_another_variants_price(shop, listed, report):
    listed("L1,30,@/a")
    shop.visit("/a", lamp("27.00"), lamp("99.00", sku="L2"))
    listed("L1,30,@/a", "L2,90,@/a", edited=True)
    assert [row["lowest_price"] for row in as_json(report())] == ["27.00", None]


@on_sqlite
def test_assuming_a_variant_gets_a_warning(shop, listed, report):
    listed("K,30,@/a", "L2,30,@/b", "T,30,@/c?variant=1")
    for path in ("/a", "/b", "/c?variant=1"):
        shop.at -= 3600
        shop.visit(path, lamp("27.00"), lamp("99.00", sku="L2"))
    (warning,) = report().warnings()
    assert warning.startswith("K: ") and "Lamp (SKU L1) is compared" in warning


@on_sqlite
def test_assuming_several_currencies_gets_a_warning(shop, listed, report):
    listed("K,30,@/a", "T,10,@/b")
    shop.visit("/a", lamp("27.00"))
    assert report().warnings() == []
    shop.visit("/b", lamp("9.00", currency="GBP"))
    assert "(EUR, GBP)" in report().warnings()[0]


@on_sqlite
def test_the_workbook_has_real_values_and_marks_dearer_rows(shop, listed, report):
    header = "SKU,Our price,Currency,EAN,Cost,Gap,URL"
    listed("007,30,EUR,40063813,12.50,x,@/a?b=1&c=2", "8,10,EUR,,3,,@/b", header=header)
    shop.visit("/a?b=1&c=2", lamp("27.00", availability="InStock"))
    shop.visit("/b", lamp("9.00", currency="USD"))
    book = as_workbook(report())
    sheet = book["Products"]
    dearer, other = by_heading(sheet, 2), by_heading(sheet, 3)
    expected = {
        "Product": "007",
        "EAN": "40063813",
        "Cost": 12.5,
        "Gap (watchlist)": "x",
        "Our price": 30,
        "We are": "dearer",
        "Gap": 3,
        "Gap %": 0.1111,
        "shop.example": 27,
        "shop.example stock": "in stock",
    }
    assert {name: dearer[name].value for name in expected} == expected
    assert (dearer["Product"].fill.patternType, other["Product"].fill.patternType) == (
        "solid",
        None,
    )
    assert dearer["Cheapest offer"].hyperlink.target == shop.url("/a?b=1&c=2")
    assert "USD" in other["shop.example"].number_format
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("B2", "A1:P3")
    offer = by_heading(book["Offers"], 2)
    assert offer["Read (UTC)"].value == datetime.fromisoformat("2030-01-01T13:00")


@on_sqlite
def test_text_stays_text_in_every_format(shop, listed, report):
    name = "=1+1 <b>&\x1b[2J\uffff _x0041_"
    listed("=A1,30,@/a,+1\x1b[2J,]]>", header="product,our_price,url,@note,end")
    shop.visit("/a", lamp("27.00", name=name))
    book = as_workbook(report())
    assert {c.data_type for sheet in book for row in sheet for c in row} <= {"s", "n", "d"}
    assert by_heading(book["Offers"], 2)["Name at the shop"].value.startswith("=1+1 <b>& [2J")
    header, row = csv.reader(io.StringIO(written(csv_file.write_csv, report())))
    assert (header[1], *row[:2]) == ("'@note", "'=A1", "'+1 [2J")
    assert "\x1b" not in written(terminal.write_text, report())


@on_sqlite
def test_hundreds_of_shops_are_ranked_and_none_is_lost(shop, listed, report, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_LINKS", 7)
    listed(*(f"K,30,https://shop{n}.example/" for n in range(300)), "K,30,@/a")
    shop.visit("/a", lamp("27.00"))
    book = as_workbook(report())
    row = by_heading(book["Products"], 2)
    assert (row["Shop 1"].value, row["Shop 1 price"].value) == ("shop.example", 27)
    assert "Shop 31" not in row
    assert "shop299.example" in row["Other shops"].value
    assert book["Offers"].max_row == 302
    assert sum(bool(cell.hyperlink) for cells in book["Offers"] for cell in cells) == 7
    assert "shop.example 27.00; shop0.example" in written(terminal.write_text, report())
