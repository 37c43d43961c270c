"""The paper's case study as tables and figures."""
