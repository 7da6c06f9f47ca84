"""Linear discriminant analysis, as a network of one linear layer."""

import numpy as np

from bearingwatch.common.errors import InputError
from bearingwatch.common.progress import Progress
from bearingwatch.trainer.search.networks import Shape
from bearingwatch.trainer.search.problem import Problem, Solution
from bearingwatch.trainer.search.trainers.base import Trainer


class Discriminant(Trainer, frozen=True, kw_only=True, tag="lda"):
    def solve(self, problem: Problem, rng: np.random.Generator, progress: Progress) -> Solution:
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        rows, inputs = problem.inputs.shape
        shape = Shape((inputs, len(problem.labels)))
        problem.require_fit(shape)
        if rows <= len(problem.labels):
            raise InputError("discriminant analysis needs more training windows than there are labels")
        # This solver centres the classes, which keeps the weights small enough for float32.
        fitted = LinearDiscriminantAnalysis(solver="svd").fit(problem.inputs.astype(float), problem.classes)
        layer = np.column_stack([fitted.coef_, fitted.intercept_])
        if len(problem.labels) == 2:  # scikit-learn keeps only the difference of the two scores
            layer = np.concatenate([-layer, layer]) / 2
        return Solution(np.arange(inputs), shape, layer.astype(np.float32).ravel())
