"""Crawls a shop by its catalogue, in rounds, and spares the pages that it covers."""
