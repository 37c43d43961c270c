"""The event log and waveforms (docs/event-log.md). The host imports `formats` unchanged."""
