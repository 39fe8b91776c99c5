"""Metrics and protocols, over the same scoring that queries use."""
