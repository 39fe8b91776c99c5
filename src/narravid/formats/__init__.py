"""Reading and writing the formats that other tools use."""
