"""The computations of the paper's case study."""
