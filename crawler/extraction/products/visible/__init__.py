"""What a page shows to a visitor."""
