"""What operators and workers tell each other."""
