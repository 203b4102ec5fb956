"""Ridge regression, its cross-validation, and the evidence in a count."""

import numpy as np
from numpy.typing import NDArray

_BLOCK, _FOLDS = 16, 4  # steps that are held out together, and the folds that they are dealt into
_LIGHT = 0.5
_PENALTIES = 2, 12, 70, 1e9  # the last leaves the causes out


def ridge(inputs: NDArray, outputs: NDArray, penalty: float) -> NDArray:
    return np.linalg.solve(inputs.T @ inputs + penalty * np.eye(inputs.shape[1]), inputs.T @ outputs)


def held_out_predictions(inputs: NDArray, outputs: NDArray, folds: NDArray[np.bool_], penalty: float) -> NDArray:
    """The outputs in each of two folds, as the fit to the other one predicts them."""
    predictions = np.zeros(outputs.shape)
    for fit in (folds, ~folds):
        predictions[~fit] = inputs[~fit] @ ridge(inputs[fit], outputs[fit], penalty)
    return predictions


def held_out_errors(inputs: NDArray, outputs: NDArray, folds: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The squared errors of those predictions, with a light penalty."""
    return np.asarray(np.square(held_out_predictions(inputs, outputs, folds, 0.5) - outputs))


def errors_with_and_without(plain: NDArray, causes: NDArray, outputs: NDArray, steps: NDArray) -> NDArray[np.float64]:
    """The squared errors of cross-validated ridge regression on `plain` and `causes`, and on `plain` alone.

    The causes get the penalty that suits each output best. With a light one, many keys would drown a weak effect.
    """
    inputs, folds = np.column_stack([plain, causes]).astype(np.float64), steps // _BLOCK % _FOLDS
    parts = [folds == fold for fold in range(_FOLDS)]
    grams = np.array([inputs[part].T @ np.column_stack([inputs[part], outputs[part]]) for part in parts])
    others, count = grams.sum(0) - grams, inputs.shape[1]
    errors = np.empty((len(_PENALTIES), *outputs.shape))
    for error, penalty in zip(errors, _PENALTIES, strict=True):
        ridges = np.diag(np.where(np.arange(count) < plain.shape[1], _LIGHT, penalty))
        for part, weights in zip(
            parts, np.linalg.solve(others[..., :count] + ridges, others[..., count:]), strict=True
        ):
            error[part] = np.square(inputs[part] @ weights - outputs[part])
    best = np.take_along_axis(errors, errors.sum(1, keepdims=True).argmin(0)[None], 0)[0]
    return np.array([best, errors[-1]])


def excess_evidence(found: NDArray, expected: NDArray) -> NDArray:
    """The Poisson log-likelihood ratio that more events come than `expected`. It is 0 if no more were `found`."""
    found = np.maximum(found, expected)
    return np.asarray(found * np.log(found / expected) - found + expected)
