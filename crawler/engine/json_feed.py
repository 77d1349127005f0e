"""Scrapy's JSON feeds, with every control character escaped, since `-o -:jsonl` is read as text."""

from typing import Any

from scrapy.exporters import JsonItemExporter, JsonLinesItemExporter
from scrapy.utils.serialize import ScrapyJSONEncoder

from crawler.cells import escape_controls


class _Encoder(ScrapyJSONEncoder):
    def encode(self, o: Any) -> str:
        return escape_controls(super().encode(o))


class JsonExporter(JsonItemExporter):
    """The `json` feed."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.encoder = _Encoder(**self._kwargs)


class JsonLinesExporter(JsonLinesItemExporter):
    """The `jsonl` feed."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.encoder = _Encoder(**self._kwargs)
