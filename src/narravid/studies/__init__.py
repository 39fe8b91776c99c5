"""Grids of training and evaluation runs."""
