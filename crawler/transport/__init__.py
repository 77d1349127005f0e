"""Sends one request, once. One module for each HTTP client."""
