"""pierwatch evaluate"""

import json
from pathlib import Path

import click

from ..reports.option import check_writable, report_option
from .output import json_option, print_scores


@click.command()
@click.argument("model")
@click.argument("dataset")
@click.option("--noise", type=click.FloatRange(0, 2), help="Noise-to-signal ratio.  [default: the dataset's]")
@click.option("--exact", is_flag=True, help="Score every support vector, in place of the compact set.")
@report_option
@json_option
def command(model: str, dataset: str, noise: float | None, exact: bool, report: str | None, as_json: bool) -> None:
    """Score a model on a dataset, as the node would run it.

    \b
    Example:
      pierwatch evaluate a1.pwm other-earthquakes.pwd --report a1.html
    """
    from ...trainer.evaluation import evaluate
    from ...trainer.model.file import load_model

    if report:
        check_writable(report)
    loaded = load_model(model).exact() if exact else load_model(model)
    evaluation = evaluate(loaded, dataset, noise_ratio=noise)
    scores = evaluation.scores()
    if as_json:
        click.echo(json.dumps(scores))
    else:
        print_scores(scores)
    if report:
        from ..reports.model_card import write_model_card

        write_model_card(loaded, evaluation, report, tested_on=Path(dataset).name)
