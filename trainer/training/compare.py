"""Moved to `comparison`."""

from bearingwatch.trainer.training.comparison import *  # noqa: F403
