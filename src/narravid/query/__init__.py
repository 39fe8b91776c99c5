"""Asking things of a corpus."""
