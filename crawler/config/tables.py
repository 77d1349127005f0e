"""The names and column types that `tables:` may use."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from crawler.config.values import one_or_many

LONGEST_NAME = 63
"""In bytes. Postgres cuts a longer name short without a word."""
DICT = "dict"
"""As a table's `item`: plain dicts, which have no class to tell them apart."""
SKIP = "skip"
"""As a column's type: the field gets no column."""

_SYNONYMS = {
    **dict.fromkeys(("str", "string"), "text"),
    **dict.fromkeys(("integer", "bigint"), "int"),
    **dict.fromkeys(("numeric", "price"), "decimal"),
    **dict.fromkeys(("list", "dict", "jsonb"), "json"),
    "boolean": "bool",
    "timestamp": "datetime",
}


def check_table_name(name: str) -> None:
    """Lower case only, since SQLite takes `Books` for `books` and Postgres does not."""
    if not re.fullmatch(r"[a-z_][a-z0-9_]*", name) or len(name) > LONGEST_NAME:
        raise ValueError(
            f"a table's name takes up to {LONGEST_NAME} of a-z, 0-9 and _, and no digit first"
        )


def _class_name(name: str) -> str:
    if not all(part.isidentifier() for part in name.split(".")):
        raise ValueError("should be a class, such as Book or shop.items.Book, or dict")
    return name


def _usual_name(given: Any) -> Any:
    return _SYNONYMS.get(given.lower(), given.lower()) if isinstance(given, str) else given


ClassName = Annotated[str, AfterValidator(_class_name)]
Names = Annotated[tuple[str, ...], BeforeValidator(one_or_many)]
TypeName = Annotated[
    Literal["text", "int", "float", "decimal", "bool", "date", "datetime", "json", "skip"],
    BeforeValidator(_usual_name),
]
