"""Renders a trained model into a complete MicroPython or C node."""
