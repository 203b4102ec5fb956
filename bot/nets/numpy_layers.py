"""NumPy twins of torch's layers. They share a layer's memory, so they follow weights that are loaded in place."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from torch import Tensor, nn

Floats = NDArray[np.float32]


def shared(tensor: Tensor) -> Floats:
    return tensor.detach().numpy()


class Linear:
    def __init__(self, layer: nn.Module) -> None:
        assert isinstance(layer, nn.Linear)
        self._weight, self._bias = shared(layer.weight).T, None if layer.bias is None else shared(layer.bias)

    def __call__(self, inputs: Floats) -> Floats:
        return inputs @ self._weight if self._bias is None else inputs @ self._weight + self._bias


class Convolution:
    """Channels last. It multiplies row by row, since BLAS would wake its threads for a whole picture."""

    def __init__(self, layer: nn.Module, height: int, width: int, margin: int, end_margins: tuple[int, int]) -> None:
        assert isinstance(layer, nn.Conv2d)
        self._weight = shared(layer.weight.permute(0, 2, 3, 1).view(layer.out_channels, -1)).T
        size = (margin + height + end_margins[0], margin + width + end_margins[1], layer.in_channels)
        canvas, stride = np.zeros(size, np.float32), layer.stride[0]
        self.inputs = canvas[margin : margin + height, margin : margin + width]
        self._patches = sliding_window_view(canvas, (*layer.kernel_size, layer.in_channels))[::stride, ::stride]

    def __call__(self) -> Floats:
        return self._patches.reshape(*self._patches.shape[:2], -1) @ self._weight
