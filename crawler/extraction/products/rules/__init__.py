"""Applies a domain's `fields`."""
