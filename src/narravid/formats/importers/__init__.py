"""A reader for each format that `import` takes. Each yields what a path says of its videos."""
