"""The textbook rule: the strongest comb in one band's envelope spectrum, if it stands above a threshold."""

from collections.abc import Sequence

import numpy as np
from scipy import signal

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.features.extraction import cut_windows
from bearingwatch.runtime.features.view import fault_marks
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.scoring.scores import Scores

BAND = (0.25, 0.9)
"""Of half the sample rate."""
TOLERANCE = 0.02
THRESHOLD_DB = 10.0
"""For the mean height of three harmonics over the median around them. It is fixed, not fitted."""


def score(recordings: Sequence[Recording], window: int) -> Scores:
    pairs = [
        (recording.label, _verdict(samples, recording))
        for recording in recordings
        for samples in cut_windows(recording.samples[:, 0], window)
    ]
    return Scores.count(pairs, window / recordings[0].sample_rate, "no training")


def _verdict(samples: Floats, recording: Recording) -> str:
    assert recording.orders is not None and recording.rpm is not None
    band = signal.sosfiltfilt(signal.butter(4, BAND, "bandpass", output="sos"), samples)
    hertz, psd = signal.welch(np.abs(signal.hilbert(band)), recording.sample_rate, nperseg=len(samples) // 2)

    def height(line: float) -> float:
        distance = np.abs(hertz - line)
        peak = psd[distance <= max(TOLERANCE * line, hertz[1])].max()
        return float(10 * np.log10(peak / np.median(psd[distance <= 0.3 * line])))

    lines = fault_marks(recording.orders, float(np.mean(recording.rpm)) / 60)
    combs = {fault: float(np.mean(list(map(height, lines[fault])))) for fault in ("outer", "inner", "ball")}
    strongest = max(combs, key=combs.__getitem__)
    return strongest if combs[strongest] > THRESHOLD_DB else "healthy"
