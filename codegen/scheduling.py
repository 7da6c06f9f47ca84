"""Places the loads in a block of straight-line C."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

# Of a Cortex-M's 32 float registers, this many are for values; the rest hold constants and products.
REGISTERS = 25


class Statement(NamedTuple):
    text: str
    reads: tuple[str, ...]
    defines: str | None
    """The local that it declares; None for a store."""


def with_loads(
    statements: Sequence[Statement], loads: Mapping[str, str], may_wait: Collection[str], registers: int
) -> list[str]:
    """`loads` holds each loaded local's declaration. Those in `may_wait` read places that are added to."""
    last_read = {name: index for index, statement in enumerate(statements) for name in statement.reads}
    pending = list(dict.fromkeys(name for line in statements for name in line.reads if name in loads))
    live: set[str] = set()
    lines = []
    for index, statement in enumerate(statements):
        may_overwrite = statement.defines is None and not any(name in may_wait for name in statement.reads)
        group = [
            name for name in pending if name in statement.reads or (may_overwrite and name not in may_wait)
        ]
        if group:
            group += [name for name in pending if name not in group][
                : max(0, registers - len(live) - len(group))
            ]
            pending = [name for name in pending if name not in group]
        lines += [*(loads[name] for name in group), statement.text]
        arrived = [*group, *([statement.defines] if statement.defines else [])]
        live = {name for name in (*live, *arrived) if last_read[name] > index}
    return lines
