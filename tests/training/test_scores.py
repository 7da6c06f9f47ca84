import dataclasses

import numpy as np
import pytest
from scipy.stats import binom
from sklearn import metrics

import bearingwatch
from bearingwatch.trainer.scoring.evaluation import score_recordings
from bearingwatch.trainer.scoring.scores import Outcome, Scores


def test_figures_agree_with_scikit_learn():
    rng, labels = np.random.default_rng(0), ["healthy", "inner", "outer"]
    truth = rng.choice(labels, 300, p=[0.1, 0.3, 0.6])
    verdicts = np.where(
        rng.random(300) < 0.6, truth, rng.choice([*labels, "ball", "unknown", "invalid"], 300)
    )
    scores = Scores.count(zip(truth.tolist(), verdicts.tolist(), strict=True), 1.0, "")
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(truth, verdicts, labels=labels)
    assert list(scores.precision.values()) == pytest.approx(precision)
    assert list(scores.recall.values()) == pytest.approx(recall)
    assert (scores.macro_f1, scores.balanced_accuracy) == pytest.approx((f1.mean(), recall.mean()))
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(truth, verdicts))


@pytest.mark.parametrize("alarms", [0, 3])
def test_false_alarms_come_with_their_time_and_bound(alarms):
    verdicts = ["outer"] * alarms + ["unknown"] * 2 + ["healthy"] * (98 - alarms)
    outcomes = [Outcome("healthy", verdict, str(bearing)) for bearing, verdict in enumerate(verdicts)]
    found = Scores.count([*outcomes, ("inner", "outer")], 0.5, "").false_alarms
    assert (found.count, found.undiagnosed, found.healthy_seconds) == (alarms, 2, 50)
    assert binom.cdf(alarms, 100, found.upper_bound) == pytest.approx(0.05)


def test_without_healthy_windows_there_is_no_false_alarm_figure():
    assert Scores.count([("inner", "inner")], 1.0, "").to_json()["false_alarms"] is None


def test_a_label_that_the_model_lacks_counts_as_wrong(bench_model, tone):
    scores = score_recordings(bearingwatch.load_model(bench_model), [tone("cage", 0, frequency=0.1)])
    assert scores.recall == {"cage": 0}
    assert "no label cage" in scores.notes[0]


def test_the_wrong_number_of_channels_names_the_row(bench_model, tone):
    recording = tone("inner", 0)
    stereo = dataclasses.replace(recording, samples=recording.samples.repeat(2, axis=1))
    with pytest.raises(bearingwatch.InputError, match="row inner-0: the model takes 1 channels, not 2"):
        score_recordings(bearingwatch.load_model(bench_model), [stereo])
