"""Tuning, fitting, compacting and calibrating the SVMs."""
