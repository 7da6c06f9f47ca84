import numpy as np
import pytest
from scipy import stats

from bearingwatch.runtime.features.extraction import extract
from bearingwatch.runtime.features.stages.statistics import Statistics


def computed(samples):
    return extract([Statistics(samples.shape[1])], samples[:, :, None].astype(np.float32))


def in_doubles(samples):
    x = samples.astype(np.float32).astype(float)
    peak, absolute, rms = np.abs(x).max(axis=1), np.abs(x).mean(axis=1), np.sqrt((x * x).mean(axis=1))
    root = stats.pmean(np.abs(x), 0.5, axis=1)
    moments = x.std(axis=1), stats.skew(x, axis=1), stats.kurtosis(x, axis=1, fisher=False)
    return np.column_stack(
        [*moments, peak, absolute, rms, peak / rms, rms / absolute, peak / absolute, peak / root]
    )


@pytest.mark.parametrize("window", [16, 32, 33, 4000, 1 << 17])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1e-5, 0), (3e4, 0), (0.01, 9.81)])
def test_the_statistics_agree_with_scipy(window, gain, offset):
    rng = np.random.default_rng(0)
    samples = np.stack([rng.normal(size=window), rng.standard_t(4, window), rng.exponential(size=window)])
    samples[0, 0] = 40  # an impact on the very first sample
    samples = samples * gain + offset
    np.testing.assert_allclose(
        computed(samples).features, in_doubles(samples), rtol=5e-5, atol=1e-5 * min(gain, 1)
    )


def test_a_constant_is_finite_so_that_it_reads_as_flat():
    result = computed(np.array([0.0, 0.1, -9.81])[:, None] * np.ones(100))
    assert np.isfinite(result.features).all() and np.isfinite(result.levels).all()


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_non_finite_sample_shows_wherever_it_is(bad):
    samples = np.random.default_rng(0).normal(size=(70, 70))
    np.fill_diagonal(samples, bad)
    assert not np.isfinite(computed(samples).features).all(axis=1).any()
