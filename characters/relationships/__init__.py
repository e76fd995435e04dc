"""Shows a character's relationships, with the memories and beliefs behind them."""
