"""The report: each product of the watchlist beside its offers, in several formats."""
