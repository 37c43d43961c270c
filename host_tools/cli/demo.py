"""pierwatch demo"""

from pathlib import Path

import click

from .output import print_assessment


@click.command()
@click.option("--out", default="pierwatch-demo", metavar="DIR", help="The folder to write.")
def command(out: str) -> None:
    """Go from nothing to a node's verdicts, on generated earthquakes.

    \b
    Example:
      pierwatch demo --out demo/
    """
    from ..demo import demo

    for event in demo(out, click.echo):
        click.echo(f"\nSimulated peak drift {event.drift_ratio:.1%}, labelled {event.truth}. The node says:")
        print_assessment(event.assessment, as_json=False, details=False)
    click.echo(f"\nOpen {Path(out, 'events.html')} and {Path(out, 'model.html')}; the model and node are beside them.")
