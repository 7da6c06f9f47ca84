"""The option that says which bearing a model is for. Like all options, it imports nothing heavy."""

from typing import TYPE_CHECKING, Annotated, TypedDict

from bearingwatch.common.options import Option

if TYPE_CHECKING:
    from bearingwatch.runtime.orders import Orders


class BearingOptions(TypedDict, total=False):
    orders: Annotated[
        "Orders | None", Option("The bearing's fault frequencies over shaft speed.", "BPFO,BPFI,BSF,FTF")
    ]
