from typing import Any

from itemadapter import ItemAdapter

from crawler.engine.page_item import PageItem


class ValidatePipeline:
    """Stops what is not an item before any pipeline has to guess at it."""

    def process_item(self, item: Any) -> Any:
        if not isinstance(item, PageItem) and not ItemAdapter.is_item(item):
            raise TypeError(
                f"a callback yielded a {type(item).__name__}; yield a Request, a dict, an Item "
                "or a dataclass"
            )
        return item
