"""Django's SQLite backend, with a compiler that keeps every query within SQLite's limits."""
