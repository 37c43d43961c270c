"""Self-contained HTML reports: a model card, and the verdicts on events."""
