"""Has pages rendered, and fetches what they ask for."""
