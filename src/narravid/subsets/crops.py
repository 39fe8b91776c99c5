"""V-JEPA's random crop, and how often it has to enlarge the picture."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

AREA_SHARES = (0.3, 1.0)
ASPECT_RATIOS = (0.75, 1.35)
_ATTEMPTS = 10
_GRID_POINTS = 256

_Floats = NDArray[np.float64]


def random_box(width: int, height: int, random: np.random.Generator) -> tuple[slice, slice]:
    """The rows and columns of a crop: the first attempt that fits, or else a centred box."""
    widths, heights, fits = _attempts(width, height, *random.random((2, _ATTEMPTS)))
    if fits.any():
        across, down = int(widths[fits][0]), int(heights[fits][0])
        top, left = random.integers([height - down + 1, width - across + 1]).tolist()
    else:
        across, down = _fallback(width, height)
        top, left = (height - down) // 2, (width - across) // 2
    return slice(top, top + down), slice(left, left + across)


@lru_cache(maxsize=4096)
def upsampled_share(width: int, height: int, crop: int) -> float:
    """The share of random boxes, from 0 to 1, that have a side shorter than `crop`.

    It is summed over an even grid of attempts, not sampled.
    """
    grid = (np.arange(_GRID_POINTS, dtype=np.float64) + 0.5) / _GRID_POINTS
    widths, heights, fits = _attempts(width, height, grid[:, None], grid)
    of_fitting = (np.minimum(widths, heights)[fits] < crop).sum() / max(1, fits.sum())
    none_fits = (1 - fits.mean()) ** _ATTEMPTS
    return float((1 - none_fits) * of_fitting + none_fits * (min(_fallback(width, height)) < crop))


def _attempts(
    width: int, height: int, area_draws: _Floats, ratio_draws: _Floats
) -> tuple[_Floats, _Floats, NDArray[np.bool_]]:
    """The boxes' sides for draws between 0 and 1, and whether each box fits the frame."""
    areas = width * height * np.interp(area_draws, (0, 1), AREA_SHARES)
    ratios = np.exp(np.interp(ratio_draws, (0, 1), [math.log(r) for r in ASPECT_RATIOS]))
    widths, heights = np.rint(np.sqrt(areas * ratios)), np.rint(np.sqrt(areas / ratios))
    return widths, heights, (widths > 0) & (widths <= width) & (heights > 0) & (heights <= height)


def _fallback(width: int, height: int) -> tuple[int, int]:
    narrowest, widest = ASPECT_RATIOS
    return min(width, round(widest * height)), min(height, round(width / narrowest))
