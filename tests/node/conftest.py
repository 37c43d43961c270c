import numpy as np
import pytest

from pierwatch.host_tools.deploy.flashing import flash
from pierwatch.host_tools.emulators.unix_port import emulate_micropython
from pierwatch.host_tools.emulators.virtual_board.board import VirtualBoard
from pierwatch.trainer.assessment import assess
from pierwatch.trainer.datasets.store import Dataset
from pierwatch.trainer.features.measuring import find_events
from pierwatch.trainer.features.sensing import run_counts
from pierwatch.trainer.model.file import load_model


@pytest.fixture(scope="session")
def model(model_path):
    return load_model(model_path)


@pytest.fixture(scope="session")
def quakes(model, dataset_path):
    """For each class, the counts of a short run that the host puts well inside it."""
    dataset, found = Dataset(dataset_path), {}
    for verdict, drift_ratio in {"no_damage": 0.004, "damaged": 0.04, "collapse": 0.14}.items():
        nearest = np.argsort(np.abs(dataset.drift_ratios - drift_ratio))[:12]
        for counts in sorted((run_counts(dataset, int(at), model.profile) for at in nearest), key=len):
            events = assess("", find_events(model.tables, counts), model.legend).events
            if len(events) == 1 and not events[0].reasons and events[0].probabilities[verdict] > 0.9:
                found[verdict] = counts
                break
    return found


@pytest.fixture(scope="session")
def node_url(model):
    with emulate_micropython(model) as url:
        yield url


@pytest.fixture(scope="session")
def flashed_image(model, tmp_path_factory):
    board = VirtualBoard(tmp_path_factory.mktemp("flashed"))
    with board.powered() as url:
        flash(model, url)
    return board.image.read_bytes()


@pytest.fixture
def make_board(flashed_image, model, quakes, tmp_path):
    """Makes a flashed board, with each of `quakes` ready as VERDICT.motion."""

    def make(**settings):
        (tmp_path / "flash.bin").write_bytes(flashed_image)
        board = VirtualBoard(tmp_path, **settings)
        for verdict, counts in quakes.items():
            board.shake(counts, model.profile, f"{verdict}.motion")
        return board

    return make


@pytest.fixture
def board(make_board):
    return make_board()
