from datetime import date
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest
from xlsxwriter import Workbook

from crawler.config.watchlist import read_watchlist, xlsx_file
from crawler.errors import BadInput

A, B = "https://shop.example/a", "https://shop.example/b"
HEADER = ["SKU", "Our price", "URL"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "list.xlsx"


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    book.active.append(HEADER)
    return book


@pytest.fixture
def saved(book, path):
    def save_and_read():
        book.save(path)
        return read_watchlist(path)

    return save_and_read


def brief(watchlist):
    return [(r.product, r.our_price and str(r.our_price), r.url) for r in watchlist.rows]


@pytest.mark.parametrize(
    ("value", "form", "code"),
    [
        ("007", "General", "007"),
        (7, "000", "007"),
        (1234, "000", "1234"),
        (7, '"A-"00\\-00', "A-00-07"),
        (4006381333931, "General", "4006381333931"),
        (1e16, "0.00E+00", "10000000000000000"),
        (1200.0, "#,##0", "1200"),
    ],
)
def test_a_code_is_the_text_that_it_shows(book, saved, value, form, code):
    book.active.append([value, None, A])
    book.active["A2"].number_format = form
    assert brief(saved()) == [(code, None, A)]


@pytest.mark.parametrize(
    ("value", "form", "expected"),
    [
        (0.1 + 0.2, "General", ("0.30", None)),
        (1.299, "General", ("1.299", None)),
        (19.99 * 1.19, "0.00", ("23.79", None)),
        (19.99, '#,##0\\ "€"', ("19.99", "EUR")),
        (30, "[$£-809]#,##0.00;[Red]-[$£-809]#,##0.00", ("30.00", "GBP")),
        (30, '_-* #,##0.00\\ [$CHF-807]_-;_-* "-"??_-', ("30.00", "CHF")),
        (30, "[$-407]0.00", ("30.00", None)),
        (30, '"$"#,##0.00', ("30.00", None)),
        ("30,50", "@", ("30.50", None)),
    ],
)
def test_a_price_and_the_currency_of_its_format(book, saved, value, form, expected):
    book.active.append(["K", value, A])
    book.active["B2"].number_format = form
    [row] = saved().rows
    assert (str(row.our_price), row.currency) == expected


def test_merged_cells_links_and_other_columns(book, saved):
    sheet = book.active
    sheet.insert_rows(1, 2)
    sheet["A1"], sheet["D3"], sheet["E3"] = "Price check", "Since", "Margin"
    sheet.merge_cells("A1:C1")
    sheet.append(["K", 30, "Shop A", date(2030, 1, 31), 0.25])
    sheet.append([None, None, f'=HYPERLINK("{B}","Shop B")'])
    sheet.append(["T", "#N/A", '=HYPERLINK("https://shop.example/"&A6)'])
    sheet.append(["Total", "=SUM(B4:B6)"])
    sheet["C4"].hyperlink, sheet["E4"].number_format = A, "0%"
    sheet.merge_cells("A4:A5")
    watchlist = saved()
    assert brief(watchlist) == [("K", "30.00", A), ("K", "30.00", B), ("T", None, f"{A[:-1]}T")]
    assert watchlist.rows[0].columns == {"Since": "2030-01-31", "Margin": "25%"}
    [warning] = watchlist.warnings
    assert "sheet 'Sheet', row 6: '#N/A'" in warning


@pytest.mark.parametrize(
    ("row", "link", "problem"),
    [
        (["K", "=1+1", A], None, "whose result is not in the file"),
        (["K", date(2030, 5, 12), A], None, "is a date"),
        ([date(2030, 5, 12), 1, A], None, "format the column as text"),
        (["#REF!", 1, A], None, "'#REF!'"),
        (["K", -1, A], None, "below zero"),
        (["K", 1, A], B, f"shows '{A}' but links to '{B}'"),
    ],
)
def test_an_ambiguous_row_is_named(book, saved, row, link, problem):
    book.active.append(row)
    book.active["C2"].hyperlink = link
    with pytest.raises(BadInput, match=f"row 2: .*{problem}"):
        saved()


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}])
def test_a_formula_gives_its_stored_result_but_not_a_programs_zero(path, options):
    def written(result):
        with Workbook(path, options) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, HEADER)
            sheet.write_rich_string(1, 0, "0", book.add_format({"bold": True}), "07")
            sheet.write_formula(1, 1, "=15*2", None, result)
            sheet.write_url(1, 2, f"{A}#blue", None, "Kettle")
        return read_watchlist(path)

    assert brief(written(30)) == [("007", "30.00", f"{A}#blue")]
    with pytest.raises(BadInput, match="recalculate"):
        written(0)


def test_every_visible_sheet_with_a_table_of_urls_is_read(book, saved):
    book.active.append(["K", 30, A])
    book.create_sheet("Notes", 0).append(["See", "https://wiki.example/prices"])
    for name in ("Toys", "Old"):
        sheet = book.create_sheet(name)
        sheet.append(["URL", "Age", "SKU"])
        sheet.append([B, 3, name])
    book["Old"].sheet_state = "hidden"
    watchlist = saved()
    assert brief(watchlist) == [("K", "30.00", A), ("Toys", None, B)]
    assert [row.columns for row in watchlist.rows] == [{"Age": ""}, {"Age": "3"}]
    assert "'Sheet', 'Toys'" in watchlist.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("list.xls", b"", "save it as .xlsx or CSV"),
        ("list.ods", b"", "save it as .xlsx or CSV"),
        ("list.xlsx", b"\xd0\xcf\x11\xe0", "old .xls file or has a password"),
        ("list.xlsx", b"url\nhttps://shop.example/", "name it .csv"),
        ("list.xlsx", b"PK\x03\x04 cut short", "damaged, or still being saved"),
        ("list.csv", b"PK\x03\x04", "name it .xlsx"),
    ],
)
def test_another_kind_of_file_is_refused_with_advice(tmp_path, name, content, advice):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadInput, match=advice):
        read_watchlist(tmp_path / name)


def test_a_link_is_built_from_a_number_and_not_from_its_format(book, saved):
    book.active.append([70, 1, f'=HYPERLINK("{A}/"&A2,"Shop")'])
    book.active["A2"].number_format = "000"
    assert brief(saved()) == [("070", "1.00", f"{A}/70")]


def test_links_that_show_a_heading_are_no_header(book, saved):
    book.active.delete_rows(1)
    for cell, url in (("A1", None), ("A2", A), ("A3", B)):
        book.active[cell], book.active[cell].hyperlink = "Link", url
    assert [row.url for row in saved().rows] == [A, B]


def test_a_zip_that_expands_hugely_is_refused(path):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", "<a/>" * 2**21)
    with pytest.raises(BadInput, match="200 times its size"):
        read_watchlist(path)


def test_a_zip_of_something_else_is_refused(path):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", "<document/>")
    with pytest.raises(BadInput, match="not an Excel workbook"):
        read_watchlist(path)


def test_a_workbook_past_a_limit_is_refused(book, saved, monkeypatch):
    book.active.append(["K", 30, A])
    book.active["XFD2"] = "far"
    with pytest.raises(BadInput, match="limit of 256 columns"):
        saved()
    monkeypatch.setattr(xlsx_file, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(BadInput, match="unpacks to more than"):
        saved()
