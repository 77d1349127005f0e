"""The public product lists of shop platforms: where they are, and what they say. Pure."""
