"""The MicroPython node. The host imports its signal chain and link codec unchanged."""
