"""Scrapy's XML feed, without the characters that would make a parser refuse the whole file."""

import re
from typing import Any
from xml.sax.saxutils import XMLGenerator

from scrapy.exporters import XmlItemExporter

from crawler.controls import without_controls

_NOT_CHARACTERS = re.compile(r"[\ud800-\udfff\ufffe\uffff]")


class _Generator(XMLGenerator):
    def characters(self, content: str) -> None:
        super().characters(_NOT_CHARACTERS.sub("\ufffd", without_controls(content)))


class XmlExporter(XmlItemExporter):
    """The `xml` feed."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.xg = _Generator(self.stream, encoding=self.stream.encoding)
