"""How `diagnose` grows with its input: time and memory by the number of files, and the report's size.

The recordings are simulated, and repeated with a slowly rising gain so that no two are alike.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import bearingwatch
from bearingwatch.runtime.machine import Bearing, Machine
from bearingwatch.runtime.orders import Orders

RATE, RPM, SNAPSHOT = 8000, 3000, 0.256
NAMES = ("a", "b", "c", "d")
FILES = (500, 5000)
WINDOWS = 100_000
SIMULATED = 200

# A child's peak memory starts at its parent's, so the parent must be small.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def _diagnose(model: Path, recordings: Path, *outputs: str) -> tuple[float, float]:
    """Processor seconds and peak megabytes of one whole command, on a newly commissioned history."""
    history = recordings.with_suffix(".history")
    history.unlink(missing_ok=True)
    assert bearingwatch.commission(model, recordings, history=history, rpm=RPM, first=SIMULATED // 4).ok
    options = f"--rpm={RPM}", "--interval=600", f"--history={history}", *outputs
    command = sys.executable, "-m", "bearingwatch", "diagnose", str(model), str(recordings), *options
    printed = subprocess.check_output([sys.executable, "-c", _MEASURE, *command], cwd=model.parent, text=True)
    seconds, kilobytes = map(float, printed.split())
    return seconds, kilobytes / 1024


def _write_life(folder: Path, snapshots: np.ndarray, files: int, windows: int) -> Path:
    """`snapshots` is (n, frames, sensors), and each file gets `windows` of them."""
    folder.mkdir()
    random = np.random.default_rng(0)
    for number in range(files):
        # The sound first half of the simulated life, and then the growing fault.
        reach = max(len(snapshots) * (number + 1) // files, len(snapshots) // 2)
        chosen = snapshots[random.integers(reach - len(snapshots) // 2, reach, windows)]
        samples = chosen.reshape(-1, len(NAMES)) * np.float32(1 + number / files / 10)
        np.savez(folder / f"{number}.npz", **dict(zip(NAMES, samples.T, strict=True)))
    return folder


def run() -> str:
    orders = Orders.from_geometry(9, 7.94, 39.04)
    bearings = tuple(Bearing(name, sensor, orders) for sensor, name in enumerate(NAMES))
    machine = Machine(bearings, NAMES, RATE, (RPM, RPM), SNAPSHOT, "g")
    with tempfile.TemporaryDirectory() as scratch:
        folder, lines = Path(scratch), []
        model = folder / "model.json"
        window = bearingwatch.train(machine=machine, output=model).model.window
        bearingwatch.simulate(folder / "simulated", machine=machine, bearings=SIMULATED)
        loaded = map(np.load, sorted((folder / "simulated").glob("*.npz")))
        snapshots = np.array([np.stack([file[name][:window] for name in NAMES], axis=1) for file in loaded])
        # This compiles the model, which is done once for all later runs.
        _diagnose(model, _write_life(folder / "warm", snapshots, FILES[0], 1))
        for files in FILES:
            life = _write_life(folder / str(files), snapshots, files, 1)
            seconds, megabytes = _diagnose(model, life, "--csv=out.csv", "--report=out.html")
            lines.append(
                f"{files} files of four bearings, to CSV and a report: {seconds:.1f} s, {megabytes:.0f} MB."
            )
        per_file = WINDOWS // len(NAMES) // FILES[0]
        seconds, _ = _diagnose(
            model, _write_life(folder / "long", snapshots, FILES[0], per_file), "--report=out.html"
        )
        size = (folder / "out.html").stat().st_size / 1e6
        return "\n".join(
            [*lines, f"{WINDOWS:,} bearing windows: {seconds:.1f} s, and a report of {size:.1f} MB."]
        )


if __name__ == "__main__":
    print(run())
