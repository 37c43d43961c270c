"""Raspberry Pi Pico 2, whose header and console are those of the Pico."""

from .pico import *  # noqa: F403
