"""Small classifiers on top of the local sentence model. `make train` makes their weights."""
