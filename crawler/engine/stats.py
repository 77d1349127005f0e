"""Scrapy's stats, at a tenth of the cost."""

from scrapy.statscollectors import MemoryStatsCollector


class Stats(MemoryStatsCollector):
    # The base class intercepts every attribute, only to warn of a deprecated argument.
    __getattribute__ = object.__getattribute__
