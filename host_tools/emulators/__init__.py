"""Nodes that run on this computer, each behind a serial port."""
