"""Visits stored pages again, each when it is due."""
