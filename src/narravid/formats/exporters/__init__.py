"""One function for each format that `export` writes."""
