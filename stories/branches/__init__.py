"""Changes a story's past through retcons, rewinds and forks, and previews or compares them."""
