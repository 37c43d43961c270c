"""Progress bars on standard error."""

import sys

from tqdm import tqdm


def progress_bar(description: str, total: int, unit: str, done: int = 0) -> tqdm:
    """A bar that appears once work has taken a moment, and updates rarely when it goes to a log."""
    interval_s = 0.2 if sys.stderr.isatty() else 15.0
    return tqdm(
        desc=description,
        total=total,
        initial=done,
        unit=unit,
        leave=False,
        delay=max(interval_s, 1.0),
        mininterval=interval_s,
        maxinterval=interval_s * 4,
    )
