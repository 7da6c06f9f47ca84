"""The options of `reproduce`. The command line imports this as it starts, so it imports nothing heavy."""

from typing import Annotated

from bearingwatch.common.options import JobOptions, Option


class ReproduceOptions(JobOptions, total=False):
    seeds: Annotated[int, Option("The runs of each method under the papers' splits.", "N", default=10)]
    held_out_seeds: Annotated[
        int, Option("The runs on held-out loads and bearings, at most as many.", "N", default=3)
    ]
