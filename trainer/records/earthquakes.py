"""The key that keeps an earthquake and its aftershocks on one side of a split."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime

from .channel import Channel

_FIRST_CLOCK_S, _LAST_CLOCK_S = 1e7, 1e10  # times outside count from the start of an analysis


def earthquake_key(name: str, year: int | None) -> str:
    """Name and year. PEER's -NN numbers aftershocks, but also earthquakes decades apart."""
    name = " ".join(name.replace(",", " ").replace("_", " ").split())
    if year is None:
        return name
    family = re.sub(rf"(?i)(-\d\d|-?\s\(?(eq|earthquake|aftershock|mainshock|{year})\b.*)+$", "", name)
    return f"{family} {year}"


def recorded_earthquake(channel: Channel) -> str | None:
    """The key from a file's header. An event without a name goes by its month, as its aftershocks do."""
    if channel.earthquake:
        return earthquake_key(channel.earthquake, channel.year)
    if channel.start_s is not None and _FIRST_CLOCK_S < channel.start_s < _LAST_CLOCK_S:
        return f"{datetime.fromtimestamp(channel.start_s, UTC):%Y-%m}"
    return None


def one_spelling(keys: Sequence[str]) -> list[str]:
    """Make keys that differ only in case, spacing or punctuation equal, whatever their order."""
    plain = [" ".join(re.findall(r"\w+", unicodedata.normalize("NFKC", key).casefold())) or key for key in keys]
    spellings = {folded: key for key, folded in sorted(zip(keys, plain, strict=True))}
    return [spellings[folded] for folded in plain]
