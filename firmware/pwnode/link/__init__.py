"""The serial link (docs/protocol.md). The host imports `frames` and `messages` unchanged."""
