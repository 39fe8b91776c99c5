"""Workers on a Ray cluster: an actor on each node keeps a local pool, and the driver feeds them."""
