"""What each record of the Case Western Reserve University Bearing Data Center is."""

from dataclasses import dataclass

from bearingwatch.runtime.orders import Orders

DRIVE_END, FAN_END = "DE", "FE"
ORDERS = {
    DRIVE_END: Orders(bpfo=3.5848, bpfi=5.4152, bsf=2.3567, ftf=0.3983),
    FAN_END: Orders(bpfo=3.053, bpfi=4.9469, bsf=1.9937, ftf=0.3817),
}
NOMINAL_RPM = (1797, 1772, 1750, 1730)
"""At loads of 0 to 3 horsepower."""

# By end, fault and its diameter in thousandths of an inch: the records at each load. An outer-race fault
# has a series for each position relative to the load zone.
_SERIES: dict[tuple[str, str, int], list[tuple[int | None, ...]]] = {
    (DRIVE_END, "inner", 7): [(105, 106, 107, 108)],
    (DRIVE_END, "inner", 14): [(169, 170, 171, 172)],
    (DRIVE_END, "inner", 21): [(209, 210, 211, 212)],
    (DRIVE_END, "inner", 28): [(3001, 3002, 3003, 3004)],
    (DRIVE_END, "ball", 7): [(118, 119, 120, 121)],
    (DRIVE_END, "ball", 14): [(185, 186, 187, 188)],
    (DRIVE_END, "ball", 21): [(222, 223, 224, 225)],
    (DRIVE_END, "ball", 28): [(3005, 3006, 3007, 3008)],
    (DRIVE_END, "outer", 7): [(130, 131, 132, 133), (144, 145, 146, 147), (156, 158, 159, 160)],
    (DRIVE_END, "outer", 14): [(197, 198, 199, 200)],
    (DRIVE_END, "outer", 21): [(234, 235, 236, 237), (246, 247, 248, 249), (258, 259, 260, 261)],
    (FAN_END, "inner", 7): [(278, 279, 280, 281)],
    (FAN_END, "inner", 14): [(274, 275, 276, 277)],
    (FAN_END, "inner", 21): [(270, 271, 272, 273)],
    (FAN_END, "ball", 7): [(282, 283, 284, 285)],
    (FAN_END, "ball", 14): [(286, 287, 288, 289)],
    (FAN_END, "ball", 21): [(290, 291, 292, 293)],
    (FAN_END, "outer", 7): [(294, 295, 296, 297), (298, 299, 300, 301), (302, 305, 306, 307)],
    (FAN_END, "outer", 14): [(313,), (310, 309, 311, 312)],
    (FAN_END, "outer", 21): [(315,), (None, 316, 317, 318)],
}
# The 28 mil records have one channel, no speed, and another number in their variable's name.
_OTHER_NUMBERS = {3001: 56, 3002: 57, 3003: 58, 3004: 59, 3005: 48, 3006: 49, 3007: 50, 3008: 51}


@dataclass(frozen=True, order=True)
class Record:
    number: int
    label: str
    load: int
    faulty_end: str | None = None
    mils: int | None = None

    @property
    def file_name(self) -> str:
        return f"{self.number}.mat"

    @property
    def sample_rate(self) -> int:
        """The files don't say, and the healthy record is four times faster than the others."""
        return 12_000 if self.faulty_end else 48_000

    @property
    def channels(self) -> dict[str, str]:
        """The variable of the sensor at each end that was recorded."""
        if self.number in _OTHER_NUMBERS:
            return {DRIVE_END: f"X{_OTHER_NUMBERS[self.number]:03}_DE_time"}
        return {end: f"X{self.number:03}_{end}_time" for end in ORDERS}

    @property
    def speed_variable(self) -> str:
        return f"X{self.number:03}RPM"


RECORDS = (
    Record(97, "healthy", load=0),
    *sorted(
        Record(number, label, load, end, mils)
        for (end, label, mils), series in _SERIES.items()
        for numbers in series
        for load, number in enumerate(numbers)
        if number
    ),
)
