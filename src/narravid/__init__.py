"""Learn from narrated video."""
