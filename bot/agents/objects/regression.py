"""Ridge regression, its cross-validation, and the evidence in a count."""

import numpy as np
from numpy.typing import NDArray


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


def excess_evidence(found: NDArray, expected: NDArray) -> NDArray:
    """The Poisson log-likelihood ratio that more events come than `expected`. It is 0 if no more were `found`."""
    found = np.maximum(found, expected)
    return np.asarray(found * np.log(found / expected) - found + expected)
