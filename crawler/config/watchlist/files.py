"""Opens a watchlist as what its name says, and refuses a file that is something else."""

from pathlib import Path

from crawler.config.watchlist.csv_file import csv_sheet
from crawler.config.watchlist.sheet import MAX_FILE_BYTES, Sheet
from crawler.config.watchlist.xlsx_file import xlsx_sheets
from crawler.errors import BadInput

_WORKBOOKS = (".xlsx", ".xlsm")
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".fods", ".numbers", ".gsheet")
_ZIP = b"PK\x03\x04"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_SAVE = "save it as .xlsx or CSV"


def sheets_in(path: Path) -> list[Sheet]:
    suffix = path.suffix.lower()
    if suffix in _OTHER_SPREADSHEETS:
        raise BadInput(f"{path}: {suffix} files are not read; {_SAVE}")
    try:
        with path.open("rb") as file:
            start = file.read(len(_ZIP))
        size = path.stat().st_size
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    if size > MAX_FILE_BYTES:
        raise BadInput(f"{path} is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    if not size:
        raise BadInput(f"{path} is empty; it needs a header row with a column called url")
    if start == _COMPOUND_FILE:
        raise BadInput(f"{path} is an old .xls file or has a password; {_SAVE}, with no password")
    if suffix in _WORKBOOKS:
        if start != _ZIP:
            raise BadInput(f"{path} is not a workbook; if it is text, name it .csv, else {_SAVE}")
        return xlsx_sheets(path)
    if start == _ZIP:
        raise BadInput(f"{path} is not text; if it is an Excel workbook, name it .xlsx")
    return [csv_sheet(path)]
