"""Labelled column responses, and the file that holds them."""
