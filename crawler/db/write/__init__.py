"""How a crawl's records become rows."""
