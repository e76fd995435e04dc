"""Going back in a story: retcons and their previews, rewinds, forks and comparisons."""
