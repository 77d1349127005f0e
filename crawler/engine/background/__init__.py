"""What a crawl does beside fetching pages."""
