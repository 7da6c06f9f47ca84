"""The specification's arithmetic against float64 NumPy and SciPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from bearingwatch.common.errors import InputError
from bearingwatch.runtime.features.extraction import extract
from bearingwatch.runtime.features.peak_picking import highest_peaks
from bearingwatch.runtime.features.stages.peaks import Peaks
from bearingwatch.runtime.features.welch import Welch, WelchSettings
from bearingwatch.runtime.numerics import butterflies, elementary, fourier
from bearingwatch.runtime.numerics.sums import ordered_sum

POSITIVE = np.geomspace(1.2e-38, 3e38, 100_001).astype(np.float32)


def test_tanh_is_close_odd_and_bounded():
    x = np.linspace(-12, 12, 400_001).astype(np.float32)
    y = elementary.tanh(x)
    assert np.abs(y - np.tanh(x.astype(float))).max() < 4e-7
    assert np.abs(y).max() <= 1
    assert np.array_equal(elementary.tanh(-x), -y)


def test_log2_and_sqrt_are_close():
    exact = POSITIVE.astype(float)
    np.testing.assert_allclose(elementary.log2(POSITIVE), np.log2(exact), rtol=2e-7, atol=2e-7)
    np.testing.assert_allclose(elementary.sqrt(POSITIVE), np.sqrt(exact), rtol=1.2e-7)
    assert elementary.log2(np.zeros(1, np.float32)) == -126


@pytest.mark.parametrize("function", [elementary.tanh, elementary.log2, elementary.sqrt])
def test_no_function_hides_an_overflow(function):
    with np.errstate(all="ignore"):
        assert np.isnan(function(np.array([np.inf, np.nan], np.float32))).all()


@pytest.mark.parametrize("width", [1, 500])
def test_sums_go_in_order_whatever_the_batch(width):
    terms = np.tile(np.array([1e8, *[1] * 200, -1e8], np.float32), (width, 1))
    assert not ordered_sum(terms).any()


@pytest.mark.parametrize("size", [2, 4, 8, 16, 32])
def test_butterflies_with_and_without_padding(size):
    parts = np.random.default_rng(size).standard_normal((size, 2, 1)).astype(np.float32)
    for kept in range(1, size + 1):
        bins = butterflies.dft([tuple(pair) for pair in parts[:kept]] + [(None, None)] * (size - kept))
        wanted = np.fft.fft(parts[:kept, 0, 0] + 1j * parts[:kept, 1, 0].astype(float), size)
        np.testing.assert_allclose(np.ravel([real + 1j * imag for real, imag in bins]), wanted, atol=5e-6)


def scipy_psd(samples, welch):
    exact = samples.astype(float)
    exact -= welch.remove_mean * exact.mean()
    taper = signal.get_window(welch.taper.replace("rectangular", "boxcar"), welch.length, fftbins=False)
    return signal.welch(
        exact, welch.sample_rate, taper, noverlap=welch.overlap, nfft=welch.nfft, detrend=False
    )[1]


@settings(max_examples=120)
@given(st.data(), st.sampled_from([64, 128, 256, 512, 1024, 2048, 4096]), st.booleans())
def test_psd_is_within_1e_5_of_scipy(data, nfft, remove_mean):
    length = data.draw(st.integers(8, nfft))
    overlap = data.draw(st.integers(0, length - 1))
    hop = length - overlap
    count = overlap + data.draw(st.integers(1, 40)) * hop + data.draw(st.integers(0, hop - 1))
    taper = data.draw(st.sampled_from(["hamming", "hann", "blackman", "rectangular"]))
    welch = Welch.design(WelchSettings(taper, length, overlap, nfft, remove_mean), count, 12000)
    samples = np.random.default_rng(count).normal(9.81 * remove_mean, 0.1, count).astype(np.float32)
    wanted, got = scipy_psd(samples, welch), welch.psd(samples[None])[0]
    assert np.abs(got - wanted).max() < 1e-5 * wanted.max()
    # Bin by bin too, but for the chance near-zeros that few segments leave.
    strong = wanted > 0.05 * np.median(wanted)
    np.testing.assert_allclose(got[strong], wanted[strong], rtol=1e-5)


@pytest.mark.parametrize("nfft", [16, 32, 8192, 16384])
def test_the_smallest_and_largest_plans(nfft):
    welch = Welch.design(WelchSettings(length=nfft, nfft=nfft), 8 * nfft, 1000)
    samples = np.random.default_rng(0).standard_normal(8 * nfft).astype(np.float32)
    np.testing.assert_allclose(welch.psd(samples[None])[0], scipy_psd(samples, welch), rtol=1e-5)


def test_a_shared_bin_may_be_negative_before_it_is_folded():
    welch = Welch(18, 12000, "hamming", 8, 0, (8, 8), "corrected")
    samples = np.random.default_rng(18).normal(9.81, 0.1, 18).astype(np.float32)
    np.testing.assert_allclose(welch.psd(samples[None])[0], scipy_psd(samples, welch), rtol=1e-5)


def test_the_mean_is_that_of_the_whole_window():
    welch = Welch.design(WelchSettings(length=100, overlap=30), 4096, 12000)
    drifting = (np.linspace(-1, 3, 4096) + np.random.default_rng(0).standard_normal(4096)).astype(np.float32)
    np.testing.assert_allclose(welch.psd(drifting[None])[0], scipy_psd(drifting, welch), rtol=1e-5)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"nfft": 300}, "power of two"),
        ({"nfft": 1 << 30}, "nfft"),
        ({"nfft": 64}, "segment length"),
        ({"overlap": 256}, "overlap"),
        ({"length": 8192}, "window"),
    ],
)
def test_bad_settings_are_refused(wrong, message):
    with pytest.raises(InputError, match=message):
        Welch.design(WelchSettings(**wrong), 4096, 12000)


@given(st.lists(st.integers(0, 4), min_size=3, max_size=30))
def test_peaks_ties_plateaus_and_too_few(levels):
    spectrum = np.array(levels, np.float32)
    edges = signal.find_peaks(spectrum, plateau_size=1)[1]["left_edges"]
    wanted = sorted(edges, key=lambda index: (-spectrum[index], index))[:4]
    bins, heights = highest_peaks(spectrum[None], 4)
    missing = [0] * (4 - len(wanted))
    assert bins[0].tolist() == wanted + missing
    assert heights[0].tolist() == [*spectrum[wanted], *missing]


@pytest.mark.parametrize("points", [32, 64, 128, 256, 2048])
def test_the_in_place_transforms_are_close_to_numpys(points):
    samples = np.random.default_rng(points).standard_normal((2 * points, 3), np.float32)
    exact, tolerance = samples.astype(float), 2e-6 * points**0.5
    real, imag = fourier.complex_dft(samples[::2], samples[1::2])
    np.testing.assert_allclose(
        real + 1j * imag, np.fft.fft(exact[::2] + 1j * exact[1::2], axis=0), atol=tolerance
    )
    real, imag = fourier.real_bins(samples)
    np.testing.assert_allclose((real - 1j * imag) / 2, np.fft.rfft(exact, axis=0)[:-1], atol=tolerance)


def test_in_decibels_a_missing_peak_repeats_the_one_before():
    welch = Welch.design(WelchSettings("hann", 16, 8, 16, False), 400, 16.0)
    samples = np.random.default_rng(0).standard_normal((1, 400, 1), np.float32)
    linear, logarithmic = (extract([Peaks(welch, 6, dB)], samples).features[0] for dB in (False, True))
    heights = linear[1::2][linear[1::2] > 0]

    assert 1 <= len(heights) < 6
    assert np.array_equal(logarithmic[::2], linear[::2])
    wanted = np.pad(10 * np.log10(heights), (0, 6 - len(heights)), "edge")
    np.testing.assert_allclose(logarithmic[1::2], wanted, atol=1e-4)
