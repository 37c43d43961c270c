"""Command line, serial link, replay, emulators, flashing and reports."""
