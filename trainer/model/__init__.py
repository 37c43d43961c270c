"""A trained model: what it holds, its tables for the node, and its file."""
