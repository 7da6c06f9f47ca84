"""Moved to `corpus`."""

from bearingwatch.trainer.training.corpus import *  # noqa: F403
