"""The jinja2 settings that both generators use."""

from pathlib import Path

import jinja2


def template_environment(target: str) -> jinja2.Environment:
    """The templates of the "c" or the "micropython" node."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates") / target),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
