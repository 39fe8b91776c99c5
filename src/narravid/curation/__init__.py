"""Judging narration against the picture, and videos against each other, from stored features."""
