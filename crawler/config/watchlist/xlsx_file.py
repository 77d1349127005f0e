"""The visible sheets of an .xlsx workbook.

No library will do. python-calamine drops links and number formats, so 007 would be read as 7.
openpyxl's read-only mode drops links and merged cells, and its full mode takes longer over 100,000
rows than the whole report may.
"""

import posixpath
import zlib
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser
from zipfile import BadZipFile, ZipFile

from crawler.config.watchlist.number_formats import BUILT_IN, NumberFormat, number_format
from crawler.config.watchlist.sheet import MAX_COMPRESSION, MAX_UNPACKED_BYTES, Sheet
from crawler.config.watchlist.xlsx_cells import CellReader, attribute, text_of
from crawler.errors import BadInput

_BLOCK = 2**15
_SMALL_PART = 4 * 2**20
_DAMAGE = (
    BadZipFile,
    zlib.error,
    EOFError,
    ParseError,
    LookupError,
    ValueError,
    ArithmeticError,
    RuntimeError,  # The zip has a password, or a method that zipfile lacks.
    OSError,
)


def xlsx_sheets(path: Path) -> list[Sheet]:
    try:
        with ZipFile(path) as archive:
            return list(_sheets(_Package(archive, path), path))
    except _DAMAGE as error:
        raise BadInput(
            f"{path} is damaged, or still being saved ({error!s:.100}); save it again as .xlsx"
        ) from None


class _Package:
    """The XML parts of a workbook, unpacked only up to the limit."""

    def __init__(self, archive: ZipFile, path: Path) -> None:
        self._archive, self._path = archive, path
        self._unpacked = 0

    def has(self, part: str) -> bool:
        return part in self._archive.namelist()

    def elements(self, part: str, *names: str) -> Iterator[tuple[str, Element]]:
        """Those with one of the names, in any namespace."""
        # zipfile reads no further than the stated size.
        info = self._archive.getinfo(part)
        self._unpacked += info.file_size
        if info.file_size > max(_SMALL_PART, MAX_COMPRESSION * info.compress_size):
            raise BadInput(f"{self._path} unpacks to more than {MAX_COMPRESSION} times its size")
        if self._unpacked > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 2**20
            raise BadInput(f"{self._path} unpacks to more than the limit of {limit} MiB")
        # Faster than iterparse, which reports every element, and none is kept.
        builder = TreeBuilder()
        document = builder.start("document", {})
        parser = XMLParser(target=builder)
        with self._archive.open(part) as file:
            while block := file.read(_BLOCK):
                parser.feed(block)
                yield from _taken_from(document, names, is_open=True)
        parser.close()
        yield from _taken_from(document, names, is_open=False)

    def relations(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the target of each, by id. A target in the package is its part's name."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        found = {}
        for _, one in self.elements(listing, "Relationship") if self.has(listing) else ():
            target = one.attrib["Target"]
            if one.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
            found[one.attrib["Id"]] = one.attrib["Type"].rpartition("/")[2], target
        return found


def _taken_from(
    parent: Element, names: tuple[str, ...], *, is_open: bool
) -> Iterator[tuple[str, Element]]:
    """Removes what is complete from a tree that may still be growing at its end."""
    children = list(parent)
    unfinished = children[-1] if is_open and children else None
    del parent[: len(children) - (unfinished is not None)]
    for child in children:
        name = child.tag.rpartition("}")[2]
        if name not in names:
            yield from _taken_from(child, names, is_open=child is unfinished)
        elif child is not unfinished:
            yield name, child


def _sheets(package: _Package, path: Path) -> Iterator[Sheet]:
    book = dict(package.relations("").values()).get("officeDocument", "")
    if not book.endswith("workbook.xml"):
        raise BadInput(
            f"{path} is not an Excel workbook, despite its name; save it as .xlsx or CSV"
        )
    related = package.relations(book)
    parts = dict(related.values())
    settings: dict[str, str] = {}
    visible = []
    for name, element in package.elements(book, "sheet", "workbookPr", "calcPr"):
        if name != "sheet":
            settings |= element.attrib
        elif element.get("state", "visible") == "visible":
            visible.append((element.attrib["name"], *related[attribute(element, "id")]))
    strings = package.elements(parts["sharedStrings"], "si") if "sharedStrings" in parts else ()
    reader = CellReader(
        strings=[text_of(element) for _, element in strings],
        formats=_formats(package, parts["styles"]) if "styles" in parts else {},
        epoch=date(1904, 1, 1) if _is_on(settings.get("date1904")) else date(1899, 12, 30),
        is_calculated=not _is_on(settings.get("fullCalcOnLoad")),
    )
    for name, kind, part in visible:
        if kind == "worksheet":
            sheet = Sheet(path, name)
            targets = {key: target for key, (_, target) in package.relations(part).items()}
            reader.fill(sheet, package.elements(part, "row", "mergeCell", "hyperlink"), targets)
            yield sheet


def _is_on(setting: str | None) -> bool:
    return setting in ("1", "true")


def _formats(package: _Package, part: str) -> dict[str | None, NumberFormat]:
    """By the style's number, as a cell spells it."""
    codes = dict(BUILT_IN)
    used: list[int] = []
    for name, element in package.elements(part, "numFmts", "cellXfs"):
        if name == "numFmts":
            codes |= {int(one.attrib["numFmtId"]): one.attrib["formatCode"] for one in element}
        else:
            used = [int(style.get("numFmtId", 0)) for style in element]
    return {str(style): number_format(codes.get(key, "")) for style, key in enumerate(used)}
