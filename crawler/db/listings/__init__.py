"""Listed URLs: the watchlist as the database holds it, their schedule, and their prices."""
