"""Finds the class that a table's `item:` names."""

import sys
from collections.abc import Iterator
from typing import TypeGuard

from itemadapter import ItemAdapter
from scrapy.utils.misc import load_object

from crawler.config.tables import DICT
from crawler.db.tables.layout import refuse


def find_item_class(table: str, item: str, spider_class: type) -> type | None:
    """The class that `item` names, if it is plain which one that is."""
    if item == DICT:
        return dict
    if "." not in item:
        return next((found.pop() for found in _named(item, spider_class) if len(found) == 1), None)
    try:
        item_class = load_object(item)
    except (ImportError, NameError) as error:
        refuse(table, f"cannot load {item}: {error}")
    if not _is_item_class(item_class):
        refuse(table, f"{item} is no dataclass, attrs class, pydantic model or scrapy.Item")
    return item_class


def _named(name: str, spider_class: type) -> Iterator[set[type]]:
    """The item classes of that name in the spider's module, and then in its whole package."""
    module = spider_class.__module__
    package = module.partition(".")[0]
    for modules in ([module], [each for each in sys.modules if each.partition(".")[0] == package]):
        spaces = (getattr(sys.modules.get(each), "__dict__", {}) for each in modules)
        yield {space[name] for space in spaces if _is_item_class(space.get(name))}


def _is_item_class(value: object) -> TypeGuard[type]:
    return isinstance(value, type) and ItemAdapter.is_item_class(value)
