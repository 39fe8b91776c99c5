"""Fitting a frame to a network's input."""

import numpy as np
from numpy.typing import NDArray

Frame = NDArray[np.uint8]

# Beyond this, a centre crop would show a sliver of the frame and cost a huge scaled one.
_MAX_ASPECT = 8


def scaled_size(width: int, height: int, short_side: int) -> tuple[int, int]:
    """The (width, height) of the same shape with this short side. The long one is rounded down."""
    short, long = sorted((width, height))
    size = min(short_side * long // short, short_side * _MAX_ASPECT), short_side
    return size if width >= height else size[::-1]


def centre_crop(frame: Frame, side: int) -> Frame:
    top, left = ((length - side) // 2 for length in frame.shape[:2])
    return frame[top : top + side, left : left + side]
