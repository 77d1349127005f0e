"""Phrases and rules, as TOML. A package, so that every way of building an egg takes them in."""
