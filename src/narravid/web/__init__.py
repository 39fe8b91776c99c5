"""The page and the JSON API of `narravid serve`."""
