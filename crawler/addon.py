from typing import Any

from scrapy.settings import BaseSettings

from crawler.engine.keys import DISPLACED, ONE_OFF
from crawler.engine.stock import Stock, path_of
from crawler.errors import BadInput
from crawler.treadlight_entry.shadowing import find_shadowing

_HANDLER = "crawler.engine.http.handler.Handler"

_COMPONENTS: dict[str, dict[str, Any]] = {
    "DOWNLOADER_MIDDLEWARES": {
        "middlewares.robots.RobotsMiddleware": 100,
        "middlewares.render.RenderMiddleware": 570,
        "middlewares.redirects.MetaRefreshMiddleware": 580,
        "middlewares.redirects.RedirectMiddleware": 600,
        "middlewares.cache.CacheMiddleware": 620,
        "middlewares.proxy_rotation.ProxyRotationMiddleware": 650,
        "middlewares.cookies.PerProxyCookiesMiddleware": 700,
        "middlewares.verdicts.VerdictMiddleware": 950,
        "middlewares.reading.ReadingMiddleware": 951,
        # Below the verdict, which hands on no reply that is to be retried.
        Stock.STATS.value: 955,
        Stock.COMPRESSION.value: 960,
        Stock.COOKIES.value: None,
        Stock.TIMEOUT.value: None,
        Stock.CACHE.value: None,
        Stock.PROXY.value: None,
        Stock.META_REFRESH.value: None,
        Stock.REDIRECT.value: None,
        Stock.RETRY.value: None,
        Stock.ROBOTS.value: None,
        Stock.USER_AGENT.value: None,
    },
    "SPIDER_MIDDLEWARES": {"middlewares.lineage.LineageMiddleware": 10},
    "ITEM_PIPELINES": {
        "pipelines.validate.ValidatePipeline": 0,
        "pipelines.store.StorePipeline": 1000,
    },
    "EXTENSIONS": {
        "middlewares.stock.StockMiddlewares": -1,
        "middlewares.throttle.AutoThrottle": 0,
        "crawler.engine.progress.Progress": 0,
        "crawler.recrawl.rounds.Rounds": 0,
    },
    "DOWNLOAD_HANDLERS": {"http": _HANDLER, "https": _HANDLER},
    "FEED_EXPORTERS": {
        "csv": "crawler.engine.csv_feed.CsvExporter",
        "xml": "crawler.engine.xml_feed.XmlExporter",
    },
}

_DEFAULTS = {
    "AUTOTHROTTLE_ENABLED": True,
    "REMOTE_CONTROL_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "LOG_FORMATTER": "crawler.engine.log_format.QuietLogFormatter",
    "STATS_CLASS": "crawler.engine.stats.Stats",
    # The dispatcher bounds the pages in hand. Scrapy's own bound could starve robots.txt.
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 2**62,
}

_REQUIRED = {
    "SCHEDULER": "crawler.engine.scheduler.Scheduler",
    "DOWNLOADER": "crawler.engine.downloader.GatedDownloader",
}
_ONE_OFF = {
    "SCHEDULER": "crawler.engine.one_off.OneOffScheduler",
    "DOWNLOADER": "crawler.engine.one_off.OneOffDownloader",
}
_ONE_OFF_COMPONENTS = (
    ("SPIDER_MIDDLEWARES", "middlewares.lineage.LineageMiddleware", None),
    ("SPIDER_MIDDLEWARES", "middlewares.lineage.OneOffLineageMiddleware", 10),
    ("ITEM_PIPELINES", "pipelines.store.StorePipeline", None),
    ("EXTENSIONS", "crawler.engine.progress.Progress", None),
)


class Treadlight:
    """The add-on: one line in `ADDONS` gives every spider of a project treadlight's promises."""

    def update_settings(self, settings: BaseSettings) -> None:
        """The project's own settings and components stay, except those the promises rest on."""
        if problem := find_shadowing():
            raise BadInput(f"treadlight cannot start: {problem}")
        for name, components in _COMPONENTS.items():
            for component, order in components.items():
                if component not in settings[name]:
                    settings[name].set(component, order, "addon")
        settings.setdict(_DEFAULTS, "addon")
        _remove_scrapys_throttle(settings["EXTENSIONS"])
        settings.set(DISPLACED, {name: settings[name] for name in _REQUIRED}, "addon")
        settings.setdict(_REQUIRED, "cmdline")
        if settings.getbool(ONE_OFF):
            settings.setdict(_ONE_OFF, "cmdline")
            for name, component, order in _ONE_OFF_COMPONENTS:
                settings[name].set(component, order, "cmdline")


def _remove_scrapys_throttle(extensions: BaseSettings) -> None:
    """A project's own None stays, for `StockMiddlewares` to find."""
    keys = [key for key in extensions if path_of(key) == Stock.THROTTLE]
    if all(extensions[key] is not None for key in keys):
        for key in keys:
            del extensions[key]
        extensions.set(Stock.THROTTLE.value, None, "addon")
