"""The expectile regression neural network with an L1 penalty (ERNN-mLASSO)."""
