"""A model as a complete, runnable node."""

from pathlib import Path

from ..trainer.errors import PierwatchError
from ..trainer.files import PathLike, atomic_folder
from ..trainer.model.file import load_model
from ..trainer.model.model import Model
from .c_node import write_c_node
from .footprint import Footprint, build_images
from .micropython_node import write_micropython_node
from .toolchain import CORES, has_cross_compiler


def export(
    model: Model | PathLike,
    target: str,
    out: PathLike,
    *,
    exact: bool = False,
    board: str = "pico",
    prefix: str = "pierwatch",
) -> list[Footprint]:
    """Write a "micropython" node for `board`, or a "c" node whose symbols start with `prefix`, into `out`.

    `exact` exports every support vector in place of the compact set. Where the Arm toolchain is present,
    a C export also builds Cortex-M images, and returns what they take.
    """
    if target not in ("micropython", "c"):
        raise PierwatchError(f"unknown target {target!r}; choose micropython or c")
    model = load_model(model).exact() if exact else load_model(model)
    with atomic_folder(out) as folder:
        if target == "micropython":
            site_config = Path(out, "config.py")  # the site's own edits outlive a new export
            write_micropython_node(model, folder, board=board, config=site_config if site_config.exists() else None)
            return []
        write_c_node(model, folder, prefix=prefix)
        if has_cross_compiler():
            return build_images(model, folder, prefix=prefix)
    for core in CORES:  # an earlier export's images would still hold its model
        for suffix in (".elf", ".hex"):
            Path(out, "images", core + suffix).unlink(missing_ok=True)
    return []
