"""The early-warning model and the correlation networks behind it."""
