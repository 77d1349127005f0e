"""Which of the config's `tables:` an item belongs in."""

import logging
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any, is_typeddict

from itemadapter import ItemAdapter
from sqlalchemy import Engine

from crawler.config.schema import TableOptions
from crawler.db.tables.item_classes import find_item_class
from crawler.db.tables.layout import Layout
from crawler.db.tables.schema import check_name, prepare, stored_layouts
from crawler.engine.job import Job

logger = logging.getLogger(__name__)

_MOST_WARNINGS = 50


class ItemTables:
    """One spider's item tables. Raises BadInput for one that cannot be made to fit its item.

    That shows before the crawl if the item's class can be found, and else at its first item.
    """

    def __init__(
        self,
        tables: Mapping[str, TableOptions],
        job: Job,
        database: Engine,
        now: Callable[[], float],
    ) -> None:
        self._spider = spider = job.spider
        self._database = database
        self._now = now
        self._options = {name: each for name, each in tables.items() if _serves(each, job)}
        self._layouts: dict[tuple[str, type], Layout] = {}
        self._by_class: dict[type, list[Layout]] = {}
        self._unused = set(self._options)
        self._said: set[str] = set()
        for name in tables:
            check_name(name)
        self._classes = {
            n: find_item_class(n, each.item, type(spider)) for n, each in self._options.items()
        }
        for name, item_class in self._classes.items():
            if item_class:
                self._layout(name, item_class)
            else:
                self._warn(name, f"found no item class {tables[name].item} near {spider.name}")
        if of_others := tables.keys() - self._options.keys():
            for name in sorted(of_others - stored_layouts(database).keys()):
                whose = " or ".join(tables[name].spider) or "of yours"
                self._warn(name, f"is not for {spider.name}, and no spider {whose} has made it yet")

    def layouts_for(self, item: object, fields: Mapping[str, Any]) -> list[Layout]:
        if type(item) not in self._by_class:
            self._by_class[type(item)] = self._of_class(type(item))
        layouts = self._by_class[type(item)]
        if isinstance(item, dict):
            layouts = _best_fitting(layouts, fields)
        for layout in layouts:
            self._unused.discard(layout.name)
            self._warn_of_losses(layout, fields)
        return layouts

    def warn_of_unused(self) -> None:
        yielded = ", ".join(sorted(each.__name__ for each in self._by_class)) or "none"
        for name in sorted(self._unused):
            self._warn(
                name,
                f"got no {self._options[name].item} from {self._spider.name}, whose own items "
                f"were: {yielded}. Check item:, or say with spider: whose table it is",
            )

    def _of_class(self, item_class: type) -> list[Layout]:
        """The tables of the class, or else of its nearest base that has any."""
        for base in filter(ItemAdapter.is_item_class, item_class.__mro__):
            if layouts := list(self._of_exactly(base)):
                return layouts
        return []

    def _of_exactly(self, item_class: type) -> Iterator[Layout]:
        for name, named in self._classes.items():
            if named and (named is item_class or (item_class is dict and is_typeddict(named))):
                yield self._layout(name, named)
            elif item_class.__name__ == self._options[name].item:
                yield self._layout(name, item_class)

    def _layout(self, name: str, item_class: type) -> Layout:
        if (name, item_class) not in self._layouts:
            wanted = Layout.of(name, self._options[name], item_class)
            self._layouts[name, item_class] = prepare(self._database, wanted, self._now())
        return self._layouts[name, item_class]

    def _warn_of_losses(self, layout: Layout, fields: Mapping[str, Any]) -> None:
        for field, value in fields.items():
            if column := layout.columns.get(field):
                if (
                    column.type.name == "datetime"
                    and isinstance(value, datetime)
                    and not value.tzinfo
                ):
                    self._warn(layout.name, f"{field} has no time zone, and is taken as UTC")
            elif field not in self._options[layout.name].columns:
                self._warn(layout.name, f"{field!r} has no column, and is kept only in `items`")

    def _warn(self, table: str, problem: str) -> None:
        """Once each, and not without end: a dict's keys may be a site's words."""
        message = f"tables.{table}: {problem}"
        if message not in self._said and len(self._said) < _MOST_WARNINGS:
            self._said.add(message)
            logger.warning("%s", message)


def _serves(table: TableOptions, job: Job) -> bool:
    """Unless it names its spiders, a table is for all but the built-in one."""
    name = job.spider.name
    return (
        name in table.spider if table.spider else not (job.hooks.crawls_config and name == "site")
    )


def _best_fitting(layouts: list[Layout], fields: Mapping[str, Any]) -> list[Layout]:
    """A dict fits a table whose key it has, or which has columns for most of its fields."""
    fits = {}
    for layout in layouts:
        shared = len(fields.keys() & layout.columns.keys())
        has_key = all(name in fields for name in layout.key)
        if has_key or 2 * shared > len(fields):
            fits[layout] = (shared, has_key)
    return [layout for layout, fit in fits.items() if fit == max(fits.values())]
