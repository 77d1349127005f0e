"""What is never fetched for a page."""
