"""Writing a corpus out in the formats that other tools read."""
