"""From an entry in the frontier to a request that may be sent."""
