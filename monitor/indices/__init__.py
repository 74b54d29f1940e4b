"""From closing prices to EVaR, TERES, SFI, SHI and SNRI."""
