"""Finds a sheet's header, and which column holds what."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from crawler.config.url_list import PADDING, SCHEME, looks_like_url
from crawler.config.watchlist.headings import Role, listed, mentions, role_of, words_of
from crawler.config.watchlist.sheet import LinkedCell, Sheet, column_letters
from crawler.errors import BadInput

HEADER_WITHIN = 100
"""Rows that are not empty."""
_SAMPLE_ROWS = 1000
_RIVAL = re.compile(r"competitor|wettbewerb|mitbewerb|konkurren|concurren|concorren|competidor")
_ADD_HEADER = "add a header row such as product,our_price,url"


@dataclass(slots=True)
class Table:
    """The rows under a header, and what each column is read for."""

    sheet: Sheet
    header: list[str]
    """As written. Empty for a bare list of URLs."""
    rows: list[tuple[int, list[str]]]
    names: list[str]
    """Of every column: none is empty, and no two are the same."""
    urls: list[int]
    roles: dict[Role, int]
    """But for the URL's."""
    others: dict[int, str]


def tables_in(sheets: list[Sheet], path: Path) -> list[Table]:
    """Of several sheets, those count that have a header with a known heading and URLs."""
    tables = [table for sheet in sheets if (table := _table(sheet))]
    if not tables:
        tables = [table for sheet in sheets if (table := _unnamed_table(sheet))]
    if not tables:
        raise BadInput(f"{path} holds no URL and no column called url; {_ADD_HEADER}")
    return tables


def holds_url(cell: str) -> bool:
    """A bare `shop.example` is only the shop's name."""
    text = cell.target if isinstance(cell, LinkedCell) else cell
    return "/" in text and looks_like_url(text)


def _table(sheet: Sheet) -> Table | None:
    candidates = []
    for line, row in islice(sheet.rows.items(), HEADER_WITHIN):
        # A linked cell is no heading, even if its text is "Link".
        texts = (cell for cell in row if not isinstance(cell, LinkedCell))
        roles = {claim.role for cell in texts if (claim := role_of(cell))}
        if not any(SCHEME.match(cell.strip(PADDING)) for cell in row):
            candidates.append((len(roles) + (Role.URL in roles), line))
        elif candidates and max(candidates)[0] > 1:
            break
    known = max(candidates, default=(0, 0))[0]
    if not known:
        return None
    # Of equals, the first may be a title, and the last a product called "Item" with no URL.
    lines = [line for score, line in candidates if score == known]
    return _under(sheet, max(lines, key=lambda line: _filled(sheet.rows[line])))


def _unnamed_table(sheet: Sheet) -> Table | None:
    """A list of URLs, bare or under headings of which none is known."""
    first = next((line for line, row in sheet.rows.items() if any(map(holds_url, row))), None)
    if first is None:
        return None
    above = max((line for line in sheet.rows if line < first), default=0)
    if _filled(sheet.rows[first]) <= max(_filled(sheet.rows.get(above, [])), 1):
        return _under(sheet, above)
    raise BadInput(f"{sheet.place(first)}: cannot tell what the columns hold; {_ADD_HEADER}")


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip(PADDING)) for cell in row)


def _under(sheet: Sheet, header_line: int) -> Table | None:
    header = sheet.rows.get(header_line, [])
    rows = [
        (line, row)
        for line, row in sheet.rows.items()
        if line > header_line and (row != header or any(map(holds_url, row)))
    ]
    names = _names(header, max(len(header), max((len(row) for _, row in rows), default=0)))
    claims: dict[Role, list[tuple[int, int]]] = {}
    for column, heading in enumerate(header):
        if claim := role_of(heading):
            claims.setdefault(claim.role, []).append((claim.rank, column))
    best = {
        role: [column for rank, column in claimed if rank == min(claimed)[0]]
        for role, claimed in claims.items()
    }
    place = sheet.place(header_line or 1)
    sample = [row for _, row in rows[:_SAMPLE_ROWS]]
    urls = best.pop(Role.URL, None) or _unnamed_urls(sample, names, place)
    if not urls:
        return None
    roles = {role: _one(columns, role, names, place) for role, columns in best.items()}
    used = {*urls, *(column for role, column in roles.items() if role is not Role.GTIN)}
    others = {
        column: name
        for column, name in enumerate(names)
        if column not in used
        and any(column < len(row) and row[column].strip() for row in (header, *sample))
    }
    return Table(
        sheet=sheet, header=header, rows=rows, names=names, urls=urls, roles=roles, others=others
    )


def _names(header: list[str], width: int) -> list[str]:
    names: list[str] = []
    for column in range(width):
        letters = column_letters(column)
        name = " ".join(header[column].strip(PADDING).split()) if column < len(header) else ""
        name = name or f"Column {letters}"
        names.append(f"{name} ({letters})" if name in names else name)
    return names


def _one(columns: list[int], role: Role, names: list[str], place: str) -> int:
    if len(columns) > 1:
        both = " and ".join(repr(names[column]) for column in columns)
        raise BadInput(f"{place}: {both} could each be the {role}; call only one of them {role}")
    return columns[0]


def _unnamed_urls(sample: list[list[str]], names: list[str], place: str) -> list[int]:
    """The columns of URLs, where no heading is a known one. There may be one for each shop."""
    holding = {column for row in sample for column, cell in enumerate(row) if holds_url(cell)}
    columns = [column for column in sorted(holding) if not mentions(names[column], "not_an_offer")]
    columns = [n for n in columns if listed("own").isdisjoint(words_of(names[n]))] or columns
    if len(columns) > 1 and not all(_names_a_shop(names[column]) for column in columns):
        both = " and ".join(repr(names[column]) for column in columns)
        advice = "call the one to watch url, or several url 1, url 2 and so on"
        raise BadInput(f"{place}: {both} hold URLs; {advice}")
    return columns


def _names_a_shop(heading: str) -> bool:
    return (
        looks_like_url(heading) or mentions(heading, "link") or bool(_RIVAL.match(heading.lower()))
    )
