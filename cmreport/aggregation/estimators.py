"""Creates and fits the scikit-learn classifiers of `cross_validate`."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.utils import all_estimators

from cmreport.config.models import CrossValidate
from cmreport.exceptions import CmreportError, ConfigKey, format_suggestion
from cmreport.parsing.labels.text import normalize_label
from cmreport.utils.array_types import FloatArray, IntArray


class OutOfFoldPredictions(NamedTuple):
    fold_indices: IntArray
    class_indices: IntArray  # into the sorted distinct targets
    scores: FloatArray | None  # a column for each class


def make_estimator(settings: CrossValidate, key: ConfigKey) -> Any:
    """Look up one of scikit-learn's own classifiers by name, so that a config never imports code."""
    classifiers, name = dict(all_estimators("classifier")), settings.estimator
    if name not in classifiers:
        hint = format_suggestion(name, classifiers) or " Give a name such as LogisticRegression."
        message = t"{name:quoted} is not a scikit-learn classifier.{hint}"
        raise CmreportError("estimator-unknown", message, key=(*key, "estimator"))
    try:
        estimator = classifiers[name](**settings.params)
    except TypeError as error:
        raise CmreportError("estimator-params-invalid", t"{error}.", key=(*key, "params")) from None
    if estimator.get_params().get("random_state", 0) is None:
        estimator.set_params(random_state=0)  # a report must be repeatable
    return estimator


def translate_class_weights(estimator: Any, target_by_label: dict[str, Any]) -> None:
    """A config's `class_weight` names classes by their labels, or as 0 and 1 in a binary task."""
    if isinstance(weights := estimator.get_params().get("class_weight"), dict):
        targets = {normalize_label(label): target for label, target in target_by_label.items()}
        if all(isinstance(target, bool) for target in targets.values()):
            targets |= {"0": False, "1": True}
        translated = {targets.get(normalize_label(label), label): weight for label, weight in weights.items()}
        estimator.set_params(class_weight=translated)


def predict_out_of_fold(
    estimator: Any,
    features: FloatArray,
    targets: NDArray[Any],
    clusters: NDArray[Any] | None,
    fold_count: int,
    key: ConfigKey,
) -> OutOfFoldPredictions:
    """Fit once for each fold, where cross_val_predict would fit again for the scores.

    A cluster stays within one fold, because a model that has seen a part of it would do too well on the rest.
    """
    splitter = StratifiedKFold(fold_count) if clusters is None else StratifiedGroupKFold(fold_count)
    classes = np.unique(targets)
    fold_indices, class_indices = np.empty((2, len(targets)), np.intp)
    scores, compute_scores = np.empty((len(targets), len(classes))), None
    try:
        for fold_index, (train, test) in enumerate(splitter.split(features, targets, clusters)):
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                model = clone(estimator).fit(features[train], targets[train])
            fold_indices[test] = fold_index
            class_indices[test] = np.searchsorted(classes, model.predict(features[test]))
            if compute_scores := getattr(model, "predict_proba", None) or getattr(model, "decision_function", None):
                fold_scores = compute_scores(features[test])
                scores[test] = np.column_stack([-fold_scores, fold_scores]) if fold_scores.ndim == 1 else fold_scores
    except (ValueError, TypeError, IndexError) as error:
        reason = str(error).splitlines()[0]
        raise CmreportError(
            "estimator-failed", t"scikit-learn could not fit the estimator: {reason}", key=key
        ) from None
    return OutOfFoldPredictions(fold_indices, class_indices, scores if compute_scores else None)
