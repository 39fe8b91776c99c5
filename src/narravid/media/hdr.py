"""Bring HDR pictures to the brightness and colours of ordinary video (ITU-R BT.2100, BT.2408).

swscale can do this too, but spends seconds on a look-up table for every video.
"""

from functools import cache

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from numpy.typing import NDArray

HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)

_WHITE_NITS = 203
_KNEE = 0.8  # The share of white above which highlights are compressed.
_DISPLAY_GAMMA = 2.4
_TABLE_LEVEL = 8  # A Hald table of level n has n² steps a channel, in a picture of side n³.
_BT2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593])
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)

_Floats = NDArray[np.float64]


def tone_map(signal: _Floats, transfer: int, primaries: int) -> NDArray[np.uint8]:
    """8-bit BT.709 RGB from an HDR signal in [0, 1], both (height, width, 3)."""
    nits = _pq_nits(signal) if transfer == ColorTrc.SMPTE2084 else _hlg_nits(signal)
    if primaries != ColorPrimaries.BT709:
        nits = np.einsum("ij,hwj->hwi", _BT2020_TO_BT709, nits).clip(min=0)
    light = nits / _WHITE_NITS
    # Scaling the three channels together keeps the hue of a highlight.
    peak = light.max(axis=-1, keepdims=True).clip(min=_KNEE)
    light *= (_KNEE + (1 - _KNEE) * np.tanh((peak - _KNEE) / (1 - _KNEE))) / peak
    return np.asarray(np.rint(255 * light ** (1 / _DISPLAY_GAMMA)), np.uint8)


@cache
def tone_table(transfer: int, primaries: int) -> av.VideoFrame:
    """`tone_map` as a table for FFmpeg's haldclut filter, which is quick enough for every frame."""
    levels, side = np.linspace(0, 1, _TABLE_LEVEL**2), _TABLE_LEVEL**3
    blue, green, red = np.meshgrid(levels, levels, levels, indexing="ij")
    signal = np.stack([red, green, blue], axis=-1).reshape(side, side, 3)
    return av.VideoFrame.from_ndarray(tone_map(signal, transfer, primaries), "rgb24")


def _pq_nits(signal: _Floats) -> _Floats:
    m1, m2, c1, c2, c3 = 2610 / 16384, 2523 / 32, 107 / 128, 2413 / 128, 2392 / 128
    power = signal ** (1 / m2)
    return np.asarray(10_000 * ((power - c1).clip(min=0) / (c2 - c3 * power)) ** (1 / m1))


def _hlg_nits(signal: _Floats) -> _Floats:
    """As shown on the reference display of 1,000 nits."""
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
    luminance = (scene * _BT2020_LUMINANCE).sum(axis=-1, keepdims=True)
    return np.asarray(1000 * scene * luminance**0.2)
