"""The tables that `tables:` gives to a user's items: their columns, and making them."""
