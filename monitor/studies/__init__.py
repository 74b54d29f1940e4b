"""The papers' experiments and the alert backtest."""
