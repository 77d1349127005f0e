"""A search for a piece of text, in any case and with no wildcards."""

import re
from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, or_

from crawler.db.sql.columns import storable

LONGEST_SEARCH = 4000


def mentions(columns: Iterable[ColumnElement[Any]], text: str, dialect: str) -> ColumnElement[bool]:
    """LIKE is quickest, but ignores case only in ASCII, or as far as the server's locale goes."""
    text = storable(text)
    if any(len(_spellings(each)) > 1 for each in text if not each.isascii()):
        return _in_each_spelling(columns, text, dialect)
    pattern = "%" + re.sub(r"[%_\\]", r"\\\g<0>", text) + "%"
    if dialect == "sqlite":
        return or_(*(each.like(pattern, escape="\\") for each in columns))
    return or_(*(each.ilike(pattern, escape="\\") for each in columns))


def _in_each_spelling(
    columns: Iterable[ColumnElement[Any]], text: str, dialect: str
) -> ColumnElement[bool]:
    if dialect != "sqlite":
        pattern = "".join(f"[{_spellings(c)}]" if c.isalpha() else re.escape(c) for c in text)
        return or_(*(each.regexp_match(pattern) for each in columns))
    # GLOB is several times slower if a class follows its star.
    firsts = _spellings(text[0]) if text[0].isalpha() else [_glob(text[0])]
    patterns = [f"*{first}{_glob(text[1:])}*" for first in firsts]
    return or_(*(each.bool_op("GLOB")(pattern) for each in columns for pattern in patterns))


def _glob(text: str) -> str:
    return "".join(f"[{_spellings(c)}]" if c.isalpha() or c in "*?[" else c for c in text)


def _spellings(letter: str) -> str:
    forms = {letter, letter.lower(), letter.upper(), letter.upper().lower()}
    return "".join(sorted(each for each in forms if len(each) == 1))
