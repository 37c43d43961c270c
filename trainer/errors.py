"""The one exception that users are meant to see."""


class PierwatchError(Exception):
    """A failure the user can act on. The message is one line: the cause, then the fix."""
