"""Queries for exports, the API, the dashboard and `status`."""
