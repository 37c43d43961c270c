"""Everything that runs on a node: the MicroPython package `pwnode` and the C runtime."""
