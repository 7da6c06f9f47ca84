"""The trainer's options. The command line imports this as it starts, so it imports nothing heavy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, TypedDict

from bearingwatch.common.options import JobOptions, Option
from bearingwatch.common.outputs import FilePath
from bearingwatch.runtime.options import BearingOptions

if TYPE_CHECKING:
    from bearingwatch.runtime.machine_file import MachineSource
    from bearingwatch.trainer.recipes.loading import RecipeSource

DEFAULT_MAX_FOLDS = 20


class SeedOptions(TypedDict, total=False):
    seed: Annotated[int, Option("The same seed gives the same result.", "N", default=0, least=0)]


class FitOptions(SeedOptions, JobOptions, total=False):
    window: Annotated[
        int | None, Option("The samples for each verdict; by default the recipe chooses.", "SAMPLES")
    ]
    sample_rate: Annotated[float | None, Option("The model's rate; by default the recordings' lowest.", "HZ")]


class RecipeOptions(FitOptions, total=False):
    recipe: Annotated[
        "RecipeSource | None",
        Option(
            "A recipe or its file. By default envelope if speed and fault orders are given, else spectrum.",
            "NAME|FILE.toml",
        ),
    ]


class ModelOptions(RecipeOptions, total=False):
    machine: Annotated[
        "MachineSource | None",
        Option("The machine to watch. With no manifest, the model is trained on a simulation of it.", "FILE"),
    ]


class CrossvalOptions(RecipeOptions, total=False):
    max_folds: Annotated[
        int, Option("With more values than this, a fold holds out several.", "N", default=DEFAULT_MAX_FOLDS)
    ]


class CompareOptions(FitOptions, total=False):
    by: Annotated[
        str | None, Option("Cross-validate over this column, instead of holding out as train does.", "COLUMN")
    ]


class FleetOptions(TypedDict, total=False):
    """The machines that are simulated when no machine file or healthy recording is given."""

    rpm: Annotated[
        tuple[float, float] | None,
        Option("The lowest and highest speed; by default 1500 to 2100.", "LOW:HIGH"),
    ]
    duration: Annotated[
        float | None, Option("The length of each recording, and so the longest window.", "SECONDS")
    ]
    bearings: Annotated[int | None, Option("How many recordings; by default 1000, or 80 of a machine.", "N")]
    run_up: Annotated[bool, Option("Accelerate, and write a speed channel.", default=False)]


class SimulateOptions(FleetOptions, BearingOptions, SeedOptions, total=False):
    sample_rate: Annotated[float | None, Option("The recordings' rate; by default 12000.", "HZ")]
    pulses_per_turn: Annotated[
        float | None, Option("Give the speed only as a tachometer's pulse times.", "X")
    ]
    healthy: Annotated[
        FilePath | None, Option("Plant the faults in this manifest's healthy recordings instead.", "MANIFEST")
    ]
    machine: Annotated[
        "MachineSource | None", Option("Write hourly snapshots of this machine's life instead.", "FILE")
    ]
    grow: Annotated[
        Sequence[str] | str | None,
        Option(
            "The fault that the machine gets halfway: outer (the default), inner, ball, cage, unbalance, "
            "misalignment, mesh or tooth. It goes to the first such part, or to the one that is named, "
            "as in mesh:bevel.",
            "FAULT[:PART]",
        ),
    ]


class DatasetOptions(TypedDict, total=False):
    existing: Annotated[
        FilePath | None, Option("Use the records here, and download nothing.", "FOLDER", flags=("--from",))
    ]
    url: Annotated[str | None, Option("A mirror to download from.", "URL")]
