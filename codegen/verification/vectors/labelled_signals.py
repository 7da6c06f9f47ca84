"""Synthetic windows that a model gives each of its labels, for when there are no recordings at hand."""

from collections.abc import Collection

import msgspec
import numpy as np
from scipy import fft

from bearingwatch.codegen.verification.vectors.edge_signals import plain_noise, usual_speed
from bearingwatch.codegen.verification.vectors.windows import Signal
from bearingwatch.common.arrays import Doubles, Floats
from bearingwatch.runtime.model.inference import diagnose_windows
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.results import Results
from bearingwatch.runtime.model.verdicts import FIRST_LABEL, INVALID, Reason

_KNOTS = 17
_POPULATION = 32
_PARENTS = 6
_GENERATIONS = 40
_SAMPLE_BUDGET = 1 << 24


def labelled_signals(model: Model, wanted: Collection[str]) -> list[Signal]:
    """A seeded search over coloured noise, struck at the fault orders. It may miss a label."""
    search = _Search(model)
    for label in wanted:
        search.seek(FIRST_LABEL + model.labels.index(label))
    names = {verdict: model.verdicts[verdict] for verdict in sorted(search.found)}
    return [
        Signal(f"synthetic noise that reads as {name}", search.found[verdict], usual_speed(model))
        for verdict, name in names.items()
        if name in wanted
    ]


class _Search:
    """A genome holds decibels: for each channel, each knot of the spectrum, and each kind of strike."""

    def __init__(self, model: Model) -> None:
        self.model, self.rng = model, np.random.default_rng(0)
        self.found: dict[int, Floats] = {}
        self.samples_left = _SAMPLE_BUDGET
        self.noise = plain_noise(model).T
        self.strikes = _strikes(model)
        bins = np.linspace(0, _KNOTS - 1, model.window // 2 + 1)
        self.hats = np.maximum(0, 1 - np.abs(bins - np.arange(_KNOTS)[:, None]))
        levels = diagnose_windows(model, self.noise.T[None], usual_speed(model), trace=True)
        shortfall = model.health.references - levels.trace["classifier", 0, "levels"][0]
        self.healthy_gain = float(np.nan_to_num(shortfall).mean().clip(-200, 200))

    def seek(self, verdict: int) -> None:
        genes = self.model.channels + _KNOTS + len(self.strikes)
        genomes = self.rng.normal(0, 8, (_POPULATION, genes))
        parents, losses = genomes[:0], np.empty(0)
        for generation in range(_GENERATIONS):
            if verdict in self.found or self.samples_left <= 0:
                return
            losses = np.concatenate([losses, self._losses(genomes, verdict)])
            best = np.argsort(losses, kind="stable")[:_PARENTS]
            parents, losses = np.concatenate([parents, genomes])[best], losses[best]
            mates = parents[self.rng.integers(len(parents), size=(2, _POPULATION))]
            changes = self.rng.normal(0, 8 * 0.97**generation, genomes.shape)
            genomes = mates.mean(axis=0) + changes * (self.rng.random(genomes.shape) < 0.3)

    def _windows(self, genomes: Doubles) -> Floats:
        gains, knots, depths = np.split(genomes, np.cumsum([self.model.channels, _KNOTS]), axis=1)
        swell = (1 + 10 ** (depths / 10 - 0.5) @ self.strikes).astype(np.float32)
        shape = (
            10 ** ((knots @ self.hats)[:, None] / 20 + (gains[..., None] + self.healthy_gain) / 20)
        ).astype(np.float32)
        spectra = fft.rfft(self.noise * swell[:, None]) * shape
        return fft.irfft(spectra, self.model.window).transpose(0, 2, 1)

    def _losses(self, genomes: Doubles, verdict: int) -> Doubles:
        with np.errstate(all="ignore"):
            windows = self._windows(genomes)
            results = diagnose_windows(self.model, windows, usual_speed(self.model)).each[0]
            losses = _shortfall(self.model, results, verdict - FIRST_LABEL)
        self.samples_left -= windows.size
        for row in np.flatnonzero(results.verdicts >= FIRST_LABEL):
            self.found.setdefault(int(results.verdicts[row]), windows[row].copy())
        return np.where(results.verdicts == INVALID, np.inf, losses)


def _strikes(model: Model) -> Doubles:
    """(kinds, window): trains of decaying pulses, at the fault orders if the model has them."""
    bearing = model.watched[0]
    turns = np.arange(model.window) / model.sample_rate * usual_speed(model) * bearing.ratio / 60
    if orders := bearing.orders if model.speed else None:
        phases = np.outer([orders.bpfo, orders.bpfi, 2 * orders.bsf, orders.ftf], turns)
    else:
        phases = np.outer([1 / 97, 1 / 701], np.arange(model.window))
    return np.exp(-12 * (phases % 1))


def _shortfall(model: Model, results: Results, label: int) -> Doubles:
    """How far each window is from reading as the label."""
    scores = results.outputs.astype(float) @ (
        np.array(model.codes).T if model.codes else np.eye(len(model.labels))
    )
    losses = np.log1p(scores.max(axis=1) - scores[:, label])
    losses += np.where(results.reasons == Reason.TOO_LOUD, 1 - results.health, 0)
    if novelty := model.novelty:
        # Training gives each label one box, which shows the way where the network is saturated.
        own = slice(label, label + 1) if len(novelty.lows) == len(model.labels) else slice(None)
        box = msgspec.structs.replace(novelty, lows=novelty.lows[own], highs=novelty.highs[own])
        losses += np.log1p(box.distance(results.features).astype(float) / max(novelty.limit, 1e-6))
    return losses
