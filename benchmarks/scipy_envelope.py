"""The envelope stage's signal processing as an expert would write it in SciPy: float32, many windows a call.

Following the speed's wander and the search for lines have no counterpart there, so both are our own NumPy.
"""

import numpy as np
from scipy import fft

from bearingwatch.common.arrays import Doubles, Floats
from bearingwatch.runtime.features.envelope import demodulation, heights, order_spectrum, taper, wander
from bearingwatch.runtime.features.stage import Shafts
from bearingwatch.runtime.features.stages.envelope import Envelope

_GEOMETRIC_SHARE = np.float32(np.exp(-np.euler_gamma))
"""The geometric mean of noise's power, over its mean."""
_DECIBELS = 10 / np.log(10)


def _spectra(stage: Envelope, windows: Floats) -> np.ndarray:
    """(n, blocks, bins)"""
    blocks = stage.blocks
    changes = np.diff(windows, prepend=windows[:, :1])
    cut = np.lib.stride_tricks.sliding_window_view(changes, blocks.size, axis=1)[:, :: blocks.hop]
    return fft.rfft(cut[:, : blocks.count] * taper.taper(blocks.size, np.array([blocks.size]))[:, 0])


def _envelopes(stage: Envelope, whitened: np.ndarray) -> Floats:
    """(n, bands, points)"""
    blocks, edges = stage.blocks, stage.edges
    bands = np.zeros((len(whitened), stage.bands, blocks.count, blocks.points), np.complex64)
    for band, gain in enumerate(demodulation.band_gains(edges)):
        bands[:, band, :, : edges[band + 1] - edges[band]] = (
            whitened[..., edges[band] : edges[band + 1]] * gain
        )
    analytic = fft.ifft(bands, norm="forward", overwrite_x=True)
    return np.abs(analytic[..., blocks.kept]).reshape(len(bands), stage.bands, -1)


def _over_angle(stage: Envelope, envelopes: Floats, steps: Doubles) -> tuple[Floats, Floats]:
    """The envelopes' means in cells of shaft angle, ready for their FFT, and the cells in each window."""
    cells, counts = np.zeros((*envelopes.shape[:2], stage.capacity), np.float32), []
    for own, target, each in zip(envelopes, cells, steps, strict=True):
        widths = np.repeat(each, own.shape[1] // len(each))
        ends = np.cumsum(widths)
        borders = np.arange(int(ends[-1]) + 1)
        point = np.searchsorted(ends, borders)
        areas = np.cumsum(own * widths.astype(np.float32), axis=1).take(point, axis=1)
        means = np.diff(areas - own.take(point, axis=1) * (ends[point] - borders).astype(np.float32))
        target[:, : means.shape[1]] = means - means.mean(axis=1, keepdims=True)
        counts.append(means.shape[1])
    return cells * taper.taper(stage.capacity, np.array(counts)).T[:, None], np.array(counts, np.float32)


def _over_floor(powers: Floats) -> Floats:
    stretches, bins = order_spectrum.STRETCHES, powers.shape[-1]
    floors = np.log(powers).reshape(*powers.shape[:-1], stretches, -1).mean(axis=-1)
    middles = (np.arange(stretches) + 0.5) * bins / stretches
    joining = np.array([np.interp(np.arange(bins), middles, one) for one in np.eye(stretches)], np.float32)
    return powers * np.exp(-floors @ joining) * _GEOMETRIC_SHARE + 1


def _loudness(stage: Envelope, logs: Floats, envelopes: Floats) -> dict[str, Floats]:
    edges = np.array(stage.level_edges)
    sums = 2 * _DECIBELS * np.add.reduceat(logs, edges, axis=2)[..., :-1]
    means, loudness = sums / np.diff(edges), sums.sum(axis=2) / (edges[-1] - edges[0])
    levels = (means.sum(axis=1) - means.max(axis=1)) / (means.shape[1] - 1) - 10 * np.log10(logs.shape[2] - 1)
    before, after = np.minimum.accumulate(loudness, 1), np.minimum.accumulate(loudness[:, ::-1], 1)[:, ::-1]
    squares = envelopes * envelopes
    kurtosis = np.vecdot(squares, squares) / squares.shape[2] / squares.mean(axis=2) ** 2
    impulsiveness = np.log2(np.log2(kurtosis + 1))
    return {
        "impulsiveness in low bands": impulsiveness[:, : stage.low_bands].max(axis=1),
        "impulsiveness in high bands": impulsiveness[:, stage.low_bands :].max(axis=1),
        "impulsiveness across bands": impulsiveness.mean(axis=1),
        "burstiness": np.log2((loudness - np.maximum(before, after)).max(axis=1) + 1),
        **{f"band {band + 1} level dB": level for band, level in enumerate(levels.T)},
    }


@np.errstate(divide="ignore", invalid="ignore")
def features(stage: Envelope, shafts: Shafts, windows: Floats, rpm: float) -> Floats:
    """(n, window) at a steady stated speed, to (n, features)."""
    scales = {name: one.values for name, one in stage.tables((shafts,)).items()}
    spectra = _spectra(stage, windows)
    sizes = np.abs(spectra)
    sizes[..., [0, -1]] = 1  # In no band, and either may be zero.
    envelopes = _envelopes(stage, spectra * (1 / sizes))

    speed, whole = rpm * scales["speed_scale"], 1 << demodulation.FRACTION_BITS
    step_scale = np.float32(min(scales["step_scale"], stage.widest_step / speed))
    zoned = np.square(sizes[..., : wander.FIRST_BIN + stage.zones * wander.ZONE_BINS + 1]).T
    steps = speed * step_scale * wander.factors(zoned, np.ones(zoned.shape[1:], bool), stage.zones).T
    cells, counts = _over_angle(stage, envelopes, steps.astype(float) / whole)

    ratios = _over_floor(np.square(np.abs(fft.rfft(cells)[..., :-1]))).swapaxes(0, 1)
    gain, offset = order_spectrum.pooling(stage.bands)
    views = heights.to_heights(np.concatenate([ratios, [ratios.sum(axis=0) * gain + offset]]))
    hertz = (scales["hertz_scale"] / step for step in (steps.max(axis=1), steps.min(axis=1)))
    order = np.full_like(counts, scales["order_scale"] / step_scale)
    rulers = heights.Rulers(order, (stage.capacity / counts).astype(np.float32), *hertz)
    found = stage._line_features(views, rulers, shafts[0], shafts)
    found |= _loudness(stage, np.log(sizes), envelopes)
    return np.stack([found[name] for name in stage.names()], axis=1).astype(np.float32)
