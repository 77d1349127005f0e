"""Extracted products on their way to the database."""

import hashlib
import json
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from typing import Any

from crawler.config.fields import FieldRule
from crawler.db.records import ProductRecord
from crawler.extraction.products.product import BUILT_IN_FIELDS


def as_record(exported: Mapping[str, Any]) -> ProductRecord:
    values = {name: exported.get(name) for name in BUILT_IN_FIELDS if name != "price"}
    price = None if exported.get("price") is None else Decimal(str(exported["price"]))
    return ProductRecord(price=price, fields=exported.get("fields") or {}, **values)


def hash_of_rules(rules: Mapping[str, FieldRule]) -> str:
    return _hash_of(tuple(rules.items())) if rules else ""


@cache
def _hash_of(rules: tuple[tuple[str, FieldRule], ...]) -> str:
    written = {name: rule.model_dump(exclude_defaults=True) for name, rule in rules}
    return hashlib.sha256(json.dumps(written, sort_keys=True).encode()).hexdigest()[:16]
