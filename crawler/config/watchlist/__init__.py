"""Reads the watchlist: a CSV or .xlsx file of products and the URLs at which shops sell them."""

from pathlib import Path

from crawler.config.watchlist.files import sheets_in
from crawler.config.watchlist.layout import tables_in
from crawler.config.watchlist.products import merged, without_url
from crawler.config.watchlist.rows import Warnings, Watchlist, WatchlistRow, entries_of

__all__ = ["Watchlist", "WatchlistRow", "read_watchlist"]


def read_watchlist(path: Path) -> Watchlist:
    """Raises BadInput, naming the row, for whatever could be read in more than one way."""
    warnings = Warnings()
    tables = tables_in(sheets_in(path), path)
    if len(tables) > 1:
        names = ", ".join(repr(table.sheet.name) for table in tables)
        warnings.add(f"{path}", f"read the sheets {names}; hide any that should not be watched")
    entries = [entry for table in tables for entry in entries_of(table, warnings)]
    rows = merged(entries, warnings)
    if not rows:
        warnings.add(f"{path}", "it lists no URL")
    columns = list(dict.fromkeys(name for table in tables for name in table.others.values()))
    if len(tables) > 1:
        for _, row in entries:
            row.columns = dict.fromkeys(columns, "") | row.columns
    return Watchlist(
        rows=rows, columns=columns, warnings=warnings.lines(), without_url=without_url(entries)
    )
