"""Moved to `recordings.batches`."""

from bearingwatch.trainer.recordings.batches import *  # noqa: F403
