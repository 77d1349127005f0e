"""Copies of the whole database: into another one, or to a file."""
