"""The JSON API. Each route parses, makes a library call, and returns the result."""
