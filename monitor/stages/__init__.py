"""The steps of a cycle. Only `monitor.cycle` knows their order."""
