"""Importing this does the work that every forked command would repeat, so that forks share it.

Left out are Twisted's reactor, which a command chooses, and `crawler.settings`, which looks at the
working folder.
"""

import gc
import pkgutil
from importlib import import_module

from scrapy.settings import default_settings
from sqlalchemy.orm import configure_mappers

from crawler.config.schema import DomainOptions
from crawler.fetching.content import read_reply
from crawler.transport.interface import Reply
from tests.support.migrated import migrated_statements
from tests.support.shop_pages import notice, product

_MODULES = [
    *("pytest", "scrapy.cmdline", "psycopg2", "redis", "uvloop", "aiohttp.web"),
    *("scrapy.utils.test", "scrapy.logformatter", "scrapy.robotstxt"),
    *("sqlalchemy.dialects.postgresql.psycopg2", "crawler.cli", "crawler.addon"),
    *("crawler.engine.downloader", "crawler.engine.http.handler", "crawler.engine.progress"),
    *("crawler.engine.log_format", "crawler.engine.stats", "crawler.spiders.site.spider"),
]
_PACKAGES = [
    *("scrapy.commands", "crawler.commands", "crawler.db", "crawler.monitoring"),
    *("crawler.recrawl", "crawler.frontier", "crawler.cache", "middlewares", "pipelines"),
]
_COMPONENTS = [
    *default_settings.EXTENSIONS_BASE,
    *default_settings.DOWNLOADER_MIDDLEWARES_BASE,
    *default_settings.SPIDER_MIDDLEWARES_BASE,
    *default_settings.DOWNLOAD_HANDLERS_BASE.values(),
]


def _import_all():
    for name in (*_MODULES, *(path.rpartition(".")[0] for path in _COMPONENTS)):
        import_module(name)
    for name in _PACKAGES:
        for module in pkgutil.walk_packages(import_module(name).__path__, f"{name}."):
            if ".migrations." not in module.name:  # Alembic runs those.
                import_module(module.name)


def _read_pages():
    """The reader compiles its phrases and loads its data on first use."""
    for page in (product(), notice("Lamp", "€10.00, in stock")):
        reply = Reply(200, [(b"Content-Type", b"text/html")], page.body)
        read_reply("http://shop.test/lamp", reply, DomainOptions(), None, as_page=True)


_import_all()
_read_pages()
configure_mappers()
migrated_statements()
gc.collect()
gc.freeze()  # Or a collection would walk, and so copy, all that a fork shares.
