"""A request's items that have a table, until they are committed."""

from dataclasses import dataclass, field
from typing import Any

from crawler.db.tables.layout import Layout
from crawler.db.write.records import ItemsRecord, ProductsRecord, Record, RowRecord


@dataclass(slots=True)
class TypedItems:
    """Those of a request's items that also go to an item table, or to `products`."""

    spider: str
    crawl_identity: str | None
    rows: list[tuple[Layout, dict[str, Any]]] = field(default_factory=list)
    products: list[dict[str, Any]] = field(default_factory=list)
    visitor: str = ""
    body: bytes = b""
    proxy: str | None = None
    proxy_id: int | None = None

    def records(self, request: ItemsRecord, *, is_whole: bool) -> list[Record]:
        """Each row is a record, so that one which the database refuses costs no other."""
        records: list[Record] = [RowRecord(request, layout, fields) for layout, fields in self.rows]
        if self.products:
            records.append(
                ProductsRecord(
                    request=request,
                    spider=self.spider,
                    products=self.products,
                    is_whole=is_whole,
                    crawl_identity=self.crawl_identity,
                    visitor=self.visitor,
                    body=self.body,
                    proxy=self.proxy,
                    proxy_id=self.proxy_id,
                )
            )
        return records
