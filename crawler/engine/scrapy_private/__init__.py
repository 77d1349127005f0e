"""All use of Scrapy's private parts. The tests here fail when Scrapy changes them."""
