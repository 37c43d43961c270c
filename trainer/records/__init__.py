"""Accelerograms: the file formats, channel choice and resampling."""
