"""Domains, proxies, and the pools that join them."""
