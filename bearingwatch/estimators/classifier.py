"""The genetic search for a tansig network as a scikit-learn classifier."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bearingwatch.common.arrays import Doubles, Floats, Integers
from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import MAX_LAYERS, MAX_WIDTH
from bearingwatch.common.progress import SILENT
from bearingwatch.trainer.search.problem import Fold, Problem
from bearingwatch.trainer.search.threads import one_blas_thread
from bearingwatch.trainer.search.trainers.hybrid import Hybrid
from bearingwatch.trainer.training.fitting import network_of
from bearingwatch.trainer.training.inputs import fit_scaling, narrowed

_USUAL = Hybrid()
_INNER_FOLDS = 3


class EvolvedClassifier(ClassifierMixin, BaseEstimator):
    """A tansig network whose layers, width, inputs and weights a genetic algorithm chooses.

    It standardises its inputs, counts every class alike, and predicts in the generated C's arithmetic.

    Parameters
    ----------
    max_layers, max_width : the most hidden layers, and neurons in each.
    choose_inputs : whether the search may drop features.
    thrift : the error that a network may add in return for saving what 1000 parameters cost in C.
    population, generations : the size of the search.
    random_state : the same seed gives the same network.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "max_layers": [Interval(Integral, 1, MAX_LAYERS, closed="left")],
        "max_width": [Interval(Integral, 1, MAX_WIDTH, closed="both")],
        "choose_inputs": ["boolean"],
        "thrift": [Interval(Real, 0, None, closed="left")],
        "population": [Interval(Integral, 4, None, closed="left")],
        "generations": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        max_layers: int = _USUAL.max_layers,
        max_width: int = _USUAL.max_width,
        choose_inputs: bool = True,
        thrift: float = _USUAL.thrift,
        population: int = _USUAL.genetics.population,
        generations: int = _USUAL.genetics.generations,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.max_layers = max_layers
        self.max_width = max_width
        self.choose_inputs = choose_inputs
        self.thrift = thrift
        self.population = population
        self.generations = generations
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """X is (n, features) and y (n,). `groups` (n,) names each row's bearing, which is held out whole."""
        self._validate_params()
        features, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has only one class; training needs two")
        scaling = fit_scaling(features, np.arange(features.shape[1]), "standard")
        names = tuple(map(str, self.classes_))
        problem = Problem(scaling.apply(features), classes, names, _inner_folds(classes, groups))
        rng = np.random.default_rng(check_random_state(self.random_state).randint(1 << 31))
        with one_blas_thread():
            solution = self._trainer().solve(problem, rng, SILENT)
        self.scaling_, self.network_ = narrowed(scaling, solution.inputs), network_of(solution)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """(n, features) to the class (n,) with the highest output."""
        chosen = self._outputs(X).argmax(axis=1)
        return self.classes_[chosen]

    def predict_proba(self, X: ArrayLike) -> Doubles:
        """(n, classes): the softmax of the network's outputs, as if every class were equally common."""
        return softmax(self._outputs(X).astype(np.float64), axis=1)

    def _outputs(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        features = validate_data(self, X, dtype=np.float32, reset=False)
        return self.network_.activations(self.scaling_.apply(features))[-1]

    def _trainer(self) -> Hybrid:
        size = {"population": int(self.population), "generations": int(self.generations)}
        return Hybrid(
            max_layers=int(self.max_layers),
            min_width=min(_USUAL.min_width, int(self.max_width)),
            max_width=int(self.max_width),
            choose_inputs=bool(self.choose_inputs),
            thrift=float(self.thrift),
            genetics=msgspec.structs.replace(_USUAL.genetics, **size),
        )


def _inner_folds(classes: Integers, groups: ArrayLike | None) -> tuple[Fold, ...]:
    """Without groups, each class is cut into consecutive parts, since neighbouring windows are alike."""
    if groups is not None:
        check_consistent_length(classes, groups)
        splitter = StratifiedGroupKFold(min(_INNER_FOLDS, len(np.unique(groups))))
        folds = [Fold(*sides) for sides in splitter.split(classes, classes, groups)]
    else:
        part = np.empty(len(classes), int)
        for label, count in enumerate(np.bincount(classes)):
            part[classes == label] = np.arange(count) * _INNER_FOLDS // count if count > 1 else -1
        folds = [Fold(np.flatnonzero(part != n), np.flatnonzero(part == n)) for n in range(_INNER_FOLDS)]
    if not (usable := tuple(fold for fold in folds if len(fold.training) and len(fold.held_out))):
        raise InputError("the search needs rows to hold out, so some class must have two")
    return usable
