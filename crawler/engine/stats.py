"""Scrapy's stats, without a cost on every count."""

from scrapy.statscollectors import MemoryStatsCollector


class Stats(MemoryStatsCollector):
    # The base class intercepts every attribute, only to warn of a deprecated argument.
    __getattribute__ = object.__getattribute__
