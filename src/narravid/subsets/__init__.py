"""Pre-training subsets: drawing and cutting them, and serving clips from them."""
