"""The processes that read pages and sitemaps, so that no page holds up the event loop."""
