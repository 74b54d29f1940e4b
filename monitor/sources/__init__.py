"""Where prices and macro series come from."""
