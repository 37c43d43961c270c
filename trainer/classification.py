"""The node's verdict, computed on the host."""

from .assessment import Assessment, assess
from .features.measuring import find_events
from .features.stream import record_counts
from .files import PathLike
from .model.file import load_model
from .model.model import Model
from .records.record import Record


def classify(model: Model | PathLike, record: Record) -> Assessment:
    """Run a record through the firmware's own chain. `records.reading.read_record` reads one from a file."""
    model = load_model(model)
    events = find_events(model.tables, record_counts(record, model.profile))
    return assess(record.name, events, model.legend, model.undamaged)
