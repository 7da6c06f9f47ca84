"""Moved to `comparison`."""

from bearingwatch.trainer.training.comparison import *  # noqa: F403
from bearingwatch.trainer.training.validation import column_values as column_values
