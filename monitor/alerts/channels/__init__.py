"""One module per way of reaching people."""
