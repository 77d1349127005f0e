"""The steps of one attempt, shared by the crawl, the client and the probe. No Scrapy."""
