"""pierwatch export"""

from typing import Any

import click


@click.command()
@click.argument("model")
@click.option("--target", required=True, type=click.Choice(["micropython", "c"], case_sensitive=False))
@click.option("--out", required=True, metavar="DIR", help="The folder to write.")
@click.option("--exact", is_flag=True, help="Every support vector, in place of the compact set.")
@click.option("--board", default="pico", help="For MicroPython: pico, pico2 or esp32.")
@click.option("--prefix", default="pierwatch", help="For C: the start of the model's symbols.")
def command(model: str, target: str, out: str, **options: Any) -> None:
    """Write a model as a complete MicroPython or C node.

    \b
    Example:
      pierwatch export a1.pwm --target c --out node/
    """
    from ...codegen.export import export

    footprints = export(model, target, out, **options)
    click.echo(f"{out}: a {target} node")
    for image in footprints:
        click.echo(
            f"  {image.core}: flash {image.flash_bytes} B, RAM {image.ram_bytes} B, stack {image.stack_bytes} B, "
            f"{image.instructions_per_sample:.0f} instructions a sample, {image.instructions_per_verdict} a verdict"
        )
    if target == "c" and not footprints:
        click.echo("  For Cortex-M images and their sizes: apt install gcc-arm-none-eabi libnewlib-arm-none-eabi")
