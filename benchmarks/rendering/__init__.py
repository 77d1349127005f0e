"""Rendering a real React shop: its correctness, memory and speed."""
