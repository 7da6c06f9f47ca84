"""The options of jobs that join training and C. This too imports nothing heavy."""

from typing import TYPE_CHECKING, Annotated

from bearingwatch.codegen.options import BudgetOptions, GenerateOptions, TargetOptions
from bearingwatch.common.options import Option
from bearingwatch.common.outputs import FilePath
from bearingwatch.trainer.options import ModelOptions

if TYPE_CHECKING:
    from bearingwatch.runtime.model.model import Model

DEFAULT_CLOCK_MHZ = 80.0


class TrainOptions(ModelOptions, BudgetOptions, total=False):
    like: Annotated[
        "Model | FilePath | None",
        Option("Keep this fielded model's shape, so that its library can load the new parameters.", "MODEL"),
    ]


class BuildOptions(ModelOptions, GenerateOptions, TargetOptions, total=False):
    clock: Annotated[
        float,
        Option("The core's clock, of which the monitor's share is given.", "MHZ", default=DEFAULT_CLOCK_MHZ),
    ]
