"""scikit-learn and XGBoost estimators by name: built, asked for logits, and saved without pickle."""

import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from fnd_transformers.config import as_number
from fnd_transformers.errors import UserError, first_line
from fnd_transformers.runtime import thread_count

_CLASSES = {
    "svm": "sklearn.svm.LinearSVC",
    "logreg": "sklearn.linear_model.LogisticRegression",
    "naive-bayes": "sklearn.naive_bayes.MultinomialNB",
    "knn": "sklearn.neighbors.KNeighborsClassifier",
    "decision-tree": "sklearn.tree.DecisionTreeClassifier",
    "random-forest": "sklearn.ensemble.RandomForestClassifier",
    "adaboost": "sklearn.ensemble.AdaBoostClassifier",
    "mlp": "sklearn.neural_network.MLPClassifier",
    "gradient-boosting": "xgboost.XGBClassifier",
}
# All that a file may hold beyond what skops itself trusts.
_TRUSTED = ["sklearn.tree._tree.Tree", "scipy.sparse._csr.csr_matrix", "scipy.sparse._csr.csr_array"]
_LINEAR, _BOOSTER, _SKOPS = "linear.safetensors", "booster.ubj", "estimator.skops"
# Trees and neighbours give probabilities of exactly 0, which no temperature could soften.
_SMOOTHING = 0.01
_PREDICT_ROWS = 512


class Linear:
    """All that prediction needs of a linear model, so that it loads without scikit-learn."""

    def __init__(self, weights: np.ndarray, bias: np.ndarray) -> None:
        self.weights = np.ascontiguousarray(weights, dtype=np.float64)
        self.bias = np.ascontiguousarray(bias, dtype=np.float64)


def fit_estimator(
    name: str, parameters: dict[str, Any], features: Any, labels: np.ndarray, weights: np.ndarray, seed: int
) -> Any:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils.validation import has_fit_parameter

    module, _, class_name = _CLASSES[name].rpartition(".")
    estimator = getattr(import_module(module), class_name)()
    offered = estimator.get_params()
    shared = {"random_state": seed, **({"n_jobs": thread_count()} if name != "logreg" else {})}
    if unknown := [key for key in parameters if key not in offered]:
        raise UserError(f"{class_name} has no parameter {unknown[0]!r}. It has: {', '.join(offered)}.")
    estimator.set_params(
        **{key: value for key, value in shared.items() if key in offered}
        | {key: as_number(value) for key, value in parameters.items()}
    )
    weighted = {"sample_weight": weights} if has_fit_parameter(estimator, "sample_weight") else {}
    try:
        # The published systems fix an MLP's passes; reaching that number is no fault.
        with warnings.catch_warnings(action="ignore" if name == "mlp" else None, category=ConvergenceWarning):
            estimator.fit(features, labels, **weighted)
    except ValueError as error:
        raise UserError(f"{name} cannot be fitted: {first_line(error)}") from None
    if name == "naive-bayes":
        return Linear(estimator.feature_log_prob_.T, estimator.class_log_prior_)
    if name == "mlp":
        # Adam's moments are twice the size of the weights, and prediction does not need them.
        vars(estimator).pop("_optimizer", None)
    return Linear(estimator.coef_.T, estimator.intercept_) if name in {"svm", "logreg"} else estimator


def estimator_logits(estimator: Any, features: Any) -> np.ndarray:
    if isinstance(estimator, Linear):
        scores = features @ estimator.weights + estimator.bias
        return np.hstack([-scores, scores]) / 2 if scores.shape[1] == 1 else scores
    # In slices, because a neighbour search holds every distance of a slice at once.
    slices = [features[start : start + _PREDICT_ROWS] for start in range(0, features.shape[0], _PREDICT_ROWS)]
    return np.log(np.vstack([estimator.predict_proba(rows) for rows in slices]) + _SMOOTHING)


def save_estimator(estimator: Any, folder: Path) -> None:
    if isinstance(estimator, Linear):
        save_file(vars(estimator), folder / _LINEAR)
    elif hasattr(estimator, "save_model"):
        estimator.save_model(folder / _BOOSTER)
    else:
        import zipfile

        from skops import io

        io.dump(estimator, folder / _SKOPS, compression=zipfile.ZIP_DEFLATED, compresslevel=1)


def load_estimator(name: str, folder: Path) -> Any:
    if name in {"svm", "logreg", "naive-bayes"}:
        return Linear(**load_file(folder / _LINEAR))
    if name == "gradient-boosting":
        from xgboost import XGBClassifier

        estimator = XGBClassifier()
        estimator.load_model(folder / _BOOSTER)
        return estimator
    from skops import io

    try:
        return io.load(folder / _SKOPS, trusted=_TRUSTED)
    except io.exceptions.UntrustedTypesFoundException as error:
        raise UserError(f"{folder} was not loaded, because it could run code: {first_line(error)}") from None
