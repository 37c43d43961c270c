"""Charts, each drawn on matplotlib axes that the caller gives."""
