"""The host end of the serial link (docs/protocol.md)."""
