from scrapy.statscollectors import MemoryStatsCollector


class Stats(MemoryStatsCollector):
    """Scrapy's stats, without a cost on every count."""

    # The base class intercepts every attribute, only to warn of a deprecated argument.
    __getattribute__ = object.__getattribute__
