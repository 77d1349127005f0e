"""All use of Scrapy's private parts. Its tests fail when Scrapy changes them."""
