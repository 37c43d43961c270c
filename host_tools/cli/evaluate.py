"""pierwatch evaluate"""

import json

import click

from .output import json_option, print_scores


@click.command()
@click.argument("model")
@click.argument("dataset")
@click.option("--noise", type=click.FloatRange(0, 2), help="Noise-to-signal ratio.  [default: the dataset's]")
@click.option("--exact", is_flag=True, help="Score every support vector, in place of the compact set.")
@json_option
def command(model: str, dataset: str, noise: float | None, exact: bool, as_json: bool) -> None:
    """Score a model on a dataset, as the node would run it.

    \b
    Example:
      pierwatch evaluate a1.pwm other-earthquakes.pwd --json
    """
    from ...trainer.evaluation import evaluate
    from ...trainer.model.file import load_model

    loaded = load_model(model)
    scores = evaluate(loaded.exact() if exact else loaded, dataset, noise_ratio=noise).scores()
    if as_json:
        click.echo(json.dumps(scores))
    else:
        print_scores(scores)
