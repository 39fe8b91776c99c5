"""Building a corpus: its stages, and the commands that change which videos it holds."""
