"""Runs embedding models. Each encoder is imported only when it is chosen."""
