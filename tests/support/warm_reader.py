"""Importing this reads two pages, so that forks share the reader's compiled phrases and data."""

from crawler.config.schema import DomainOptions
from crawler.fetching.content import read_reply
from crawler.transport.interface import Reply
from tests.support.shop_pages import notice, product

for _page in (product(), notice("Lamp", "€10.00, in stock")):
    _reply = Reply(200, [(b"Content-Type", b"text/html")], _page.body)
    read_reply("http://shop.test/lamp", _reply, DomainOptions(), None, as_page=True)
