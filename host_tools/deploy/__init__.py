"""Updating a node and operating it in the field."""
