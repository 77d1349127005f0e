"""Writes an .xlsx file of texts, numbers and times (ECMA-376). It cannot write a formula.

No library will do. XlsxWriter, even with `constant_memory`, takes nearly all of the 30 s that a
report of 100,000 URLs may. rustpy-xlsxwriter formats rows and columns, but not the single cell,
which is how a price shows that it is in another currency.

Excel calls a file damaged if its elements are not in the schema's order.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from io import TextIOWrapper
from typing import BinaryIO, NamedTuple, TextIO
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, ZipFile

from crawler.config.watchlist.sheet import column_letters
from crawler.errors import BadInput
from crawler.monitoring.words import one_line

# Excel's limits.
MOST_LINKS = 65_530
LONGEST_LINK = 2079
MOST_ROWS = 1_048_576
_LONGEST_TEXT = 16_000
"""Even if each character takes two UTF-16 units."""

_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_DAY = timedelta(days=1)
_FIRST_OWN_FORMAT = 164
_READ_AS_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATED = f"{_SCHEMAS}/officeDocument/2006/relationships"
_NAMESPACES = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{_RELATED}"'
_MEDIA_TYPE = "application/vnd.openxmlformats-"


class Font(NamedTuple):
    """Colours are RGB in hexadecimal."""

    colour: str = "000000"
    is_bold: bool = False
    is_italic: bool = False
    is_underlined: bool = False


class Style(NamedTuple):
    """How a cell looks."""

    number_format: str = "General"
    font: Font = Font()
    fill: str | None = None
    alignment: str = ""
    """The attributes of `<alignment>`."""


class UrlCell(str):
    """A URL, as a cell that leads to it."""

    __slots__ = ()


Value = str | Decimal | datetime
Cells = list[tuple[int, Value | None, int]]
"""A row's cells from left to right: each one's column, value and style number."""


class XlsxFile:
    """A workbook that is written row by row. It is complete only once it is closed."""

    def __init__(self, out: BinaryIO) -> None:
        self._archive = ZipFile(out, "w", ZIP_DEFLATED, compresslevel=1)
        self._styles = {Style(): 0}
        self._sheets: list[str] = []
        self._defined_names = ""

    def style(self, style: Style) -> int:
        return self._styles.setdefault(style, len(self._styles))

    def add_sheet(
        self,
        name: str,
        rows: Iterable[Cells],
        *,
        widths: Sequence[float],
        length: int,
        is_table: bool,
    ) -> None:
        """`length` counts the rows. A table has a filter, and a frozen first row and column."""
        if length > MOST_ROWS:
            raise BadInput(f"a sheet holds only {MOST_ROWS:,} rows; write CSV instead")
        index = len(self._sheets)
        self._sheets.append(name)
        letters = [column_letters(column) for column in range(len(widths))]
        area = f"A1:{letters[-1]}{length}"
        links: dict[str, str] = {}
        part = f"sheet{index + 1}.xml"
        with self._open(f"xl/worksheets/{part}") as out:
            out.write(_sheet_start(area, widths, is_table=is_table, is_first=not index))
            for line, row in enumerate(rows, 1):
                height = ' ht="32" customHeight="1"' if is_table and line == 1 else ""
                out.write(f'<row r="{line}"{height}>{_cells(row, letters, str(line), links)}</row>')
            out.write(_sheet_end(area, links, is_table=is_table))
        if links:
            targets = (("hyperlink", url) for url in links.values())
            self._write(f"xl/worksheets/_rels/{part}.rels", _relations(targets))
        if is_table:
            self._defined_names += (
                f'<definedName name="_xlnm._FilterDatabase" localSheetId="{index}" hidden="1">'
                f"'{name}'!$A$1:${letters[-1]}${length}</definedName>"
                f'<definedName name="_xlnm.Print_Titles" localSheetId="{index}">'
                f"'{name}'!$A:$A,'{name}'!$1:$1</definedName>"
            )

    def close(self) -> None:
        numbered = list(enumerate(self._sheets, 1))
        sheets = "".join(f'<sheet name="{x}" sheetId="{n}" r:id="rId{n}"/>' for n, x in numbered)
        names = f"<definedNames>{self._defined_names}</definedNames>" * bool(self._defined_names)
        views = "<bookViews><workbookView/></bookViews>"
        parts = [("worksheet", f"worksheets/sheet{n}.xml") for n, _ in numbered]
        parts.append(("styles", "styles.xml"))
        with self._archive:
            book = f"<workbook {_NAMESPACES}>{views}<sheets>{sheets}</sheets>{names}</workbook>"
            self._write("xl/workbook.xml", [book])
            self._write("xl/styles.xml", [_style_sheet(list(self._styles))])
            self._write("xl/_rels/workbook.xml.rels", _relations(parts))
            self._write("_rels/.rels", _relations([("officeDocument", "xl/workbook.xml")]))
            self._write("[Content_Types].xml", [_types([("sheet.main", "workbook.xml"), *parts])])

    def _open(self, part: str) -> TextIO:
        out = TextIOWrapper(self._archive.open(part, "w"), "utf-8")
        out.write(_XML)
        return out

    def _write(self, part: str, xml: Iterable[str]) -> None:
        with self._open(part) as out:
            out.writelines(xml)


def _cells(row: Cells, letters: list[str], line: str, links: dict[str, str]) -> str:
    xml = []
    for column, value, style in row:
        start = f'<c r="{letters[column]}{line}" s="{style}"'
        if value is None:
            xml.append(f"{start}/>")
        elif isinstance(value, str):
            if type(value) is UrlCell:
                links[letters[column] + line] = value
            if len(value) > _LONGEST_TEXT or not value.isprintable():
                value = one_line(value[:_LONGEST_TEXT])
            if "&" in value or "<" in value or "]]>" in value or "_x" in value:
                value = _READ_AS_ESCAPE.sub("_x005F_", escape(value))
            xml.append(f'{start} t="inlineStr"><is><t>{value}</t></is></c>')
        else:
            number = value if isinstance(value, Decimal) else (value - _EPOCH) / _DAY
            xml.append(f"{start}><v>{number!s}</v></c>")
    return "".join(xml)


def _sheet_start(area: str, widths: Sequence[float], *, is_table: bool, is_first: bool) -> str:
    pane = '<pane xSplit="1" ySplit="1" topLeftCell="B2" activePane="bottomRight" state="frozen"/>'
    columns = "".join(
        f'<col min="{n}" max="{n}" width="{width:.1f}" customWidth="1"/>'
        for n, width in enumerate(widths, 1)
    )
    return (
        f'<worksheet {_NAMESPACES}><dimension ref="{area}"/>'
        f'<sheetViews><sheetView tabSelected="{is_first:d}" '
        f'workbookViewId="0">{pane * is_table}</sheetView></sheetViews>'
        f"<cols>{columns}</cols><sheetData>"
    )


def _sheet_end(area: str, links: Iterable[str], *, is_table: bool) -> str:
    cells = "".join(f'<hyperlink ref="{at}" r:id="rId{n}"/>' for n, at in enumerate(links, 1))
    return (
        "</sheetData>"
        + f'<autoFilter ref="{area}"/>' * is_table
        + f"<hyperlinks>{cells}</hyperlinks>" * bool(cells)
        + '<pageSetup orientation="landscape"/><ignoredErrors>'
        + f'<ignoredError sqref="{area}" numberStoredAsText="1"/></ignoredErrors></worksheet>'
    )


def _relations(targets: Iterable[tuple[str, str]]) -> Iterator[str]:
    yield f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    for n, (kind, target) in enumerate(targets, 1):
        yield f'<Relationship Id="rId{n}" Type="{_RELATED}/{kind}" Target={quoteattr(target)}'
        yield ' TargetMode="External"/>' if kind == "hyperlink" else "/>"
    yield "</Relationships>"


def _types(parts: Iterable[tuple[str, str]]) -> str:
    listed = "".join(
        f'<Override PartName="/xl/{part}" '
        f'ContentType="{_MEDIA_TYPE}officedocument.spreadsheetml.{kind}+xml"/>'
        for kind, part in parts
    )
    return (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{_MEDIA_TYPE}package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{listed}</Types>'
    )


def _style_sheet(styles: list[Style]) -> str:
    codes = dict.fromkeys(style.number_format for style in styles[1:])
    own = {code: n for n, code in enumerate(codes, _FIRST_OWN_FORMAT) if code != "General"}
    fonts = list(dict.fromkeys(style.font for style in styles))
    colours = list(dict.fromkeys(style.fill for style in styles if style.fill))
    # Excel reserves the first two fills.
    fills = [f'<fill><patternFill patternType="{name}"/></fill>' for name in ("none", "gray125")]
    fills += [
        f'<fill><patternFill patternType="solid"><fgColor rgb="FF{rgb}"/></patternFill></fill>'
        for rgb in colours
    ]
    cell_formats = [
        f'<xf numFmtId="{own.get(style.number_format, 0)}" fontId="{fonts.index(style.font)}" '
        f'fillId="{colours.index(style.fill) + 2 if style.fill else 0}" borderId="0" xfId="0" '
        'applyNumberFormat="1" applyFont="1" applyFill="1" applyAlignment="1">'
        f"<alignment {style.alignment}/></xf>"
        for style in styles
    ]
    lists = {
        "numFmts": [f'<numFmt numFmtId="{n}" formatCode={quoteattr(x)}/>' for x, n in own.items()],
        "fonts": list(map(_font, fonts)),
        "fills": fills,
        "borders": ["<border><left/><right/><top/><bottom/><diagonal/></border>"],
        "cellStyleXfs": ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'],
        "cellXfs": cell_formats,
        "cellStyles": ['<cellStyle name="Normal" xfId="0" builtinId="0"/>'],
    }
    xml = (f'<{tag} count="{len(x)}">{"".join(x)}</{tag}>' for tag, x in lists.items() if x)
    return f"<styleSheet {_NAMESPACES}>{''.join(xml)}</styleSheet>"


def _font(font: Font) -> str:
    marks = "<b/>" * font.is_bold + "<i/>" * font.is_italic + "<u/>" * font.is_underlined
    face = '<name val="Calibri"/><family val="2"/>'
    return f'<font>{marks}<sz val="11"/><color rgb="FF{font.colour}"/>{face}</font>'
