"""Nonlinear time-history analysis of two-span bridges: the source of labelled responses."""
