"""When a bearing's severity may reach a limit, from its recent trend."""

from dataclasses import dataclass

from bearingwatch.common.arrays import Doubles
from bearingwatch.diagnosis.clock import duration_text


@dataclass(frozen=True)
class Outlook:
    limit: float
    earliest: float
    latest: float

    def __str__(self) -> str:
        return f"severity {self.limit:g} in {duration_text(self.earliest)} to {duration_text(self.latest)}"


def outlook(times: Doubles, severity: Doubles, limit: float | None = None) -> Outlook | None:
    return None
