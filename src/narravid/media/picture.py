"""Turn a decoded frame into the picture that a player would show, in RGB or for an encoder."""

from dataclasses import dataclass
from typing import Self

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc
from numpy.typing import NDArray

from narravid.media.filters import LOOK_UP, Filters, Steps
from narravid.media.hdr import HDR_TRANSFERS, tone_map, tone_table

Picture = NDArray[np.uint8]

# Without the last three, swscale rounds coarsely and halves the colour resolution.
_SCALE_FLAGS = "bilinear+accurate_rnd+full_chroma_int+full_chroma_inp"
# Values of FFmpeg's AVColorSpace, which PyAV does not name.
_BT709, _BT601, _BT2020 = 1, 6, 9
_COMMON_MATRICES = (_BT709, 5, _BT601)
_KNOWN_MATRICES = (*_COMMON_MATRICES, 4, 7, _BT2020)


@dataclass(frozen=True, slots=True)
class Orientation:
    """How to set a frame upright: swap its axes, then reverse either."""

    swaps_axes: bool = False
    reverses_rows: bool = False
    reverses_columns: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame) -> Self:
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        # The stored point (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            return cls(swaps_axes=True, reverses_rows=b < 0, reverses_columns=c < 0)
        return cls(reverses_rows=d < 0, reverses_columns=a < 0)

    def turn_size(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self.swaps_axes else (width, height)

    def turn(self, picture: Picture) -> Picture:
        if self.swaps_axes:
            picture = picture.swapaxes(0, 1)
        return picture[:: -1 if self.reverses_rows else 1, :: -1 if self.reverses_columns else 1]

    @property
    def steps(self) -> Steps:
        """The filters that do what `turn` does."""
        needs = {
            "transpose": self.swaps_axes,
            "vflip": self.reverses_rows,
            "hflip": self.reverses_columns,
        }
        return [(name, "") for name, is_needed in needs.items() if is_needed]


UPRIGHT = Orientation()


class Renderer:
    """Makes upright pictures of one size from frames whose size and format may change."""

    def __init__(self, orientation: Orientation, width: int, height: int) -> None:
        self._orientation = orientation
        self._size = width, height
        self._scale = "{}:{}".format(*orientation.turn_size(width, height))
        self._filters = Filters()
        self._matrix: int | None = None

    def render(self, frame: av.VideoFrame) -> Picture:
        hdr = settle_colour_tags(frame)
        pixels = self._filters.apply(frame, self._rgb_steps(frame, hdr)).to_ndarray()
        if hdr:
            pixels = tone_map(np.asarray(pixels, np.float64) / 0xFFFF, *hdr)
        return self._orientation.turn(pixels.astype(np.uint8, copy=False))

    def render_yuv(self, frame: av.VideoFrame) -> av.VideoFrame:
        """yuv420p of limited range. It keeps the first frame's matrix, if all players know that."""
        hdr = settle_colour_tags(frame)
        if self._matrix is None:
            self._matrix = frame.colorspace if frame.colorspace in _COMMON_MATRICES else _BT709
        is_as_wanted = frame.colorspace == self._matrix and self._orientation == UPRIGHT
        if is_as_wanted and not hdr and is_plain(frame, self._size):
            return frame
        steps = [
            *(self._rgb_steps(frame, hdr) if hdr else _one_field(frame)),
            # Packed, because haldclut mixes up the channels of a planar table.
            *([("format", "rgb48le"), LOOK_UP] if hdr else []),
            ("scale", f"{self._scale}:flags=bicubic:out_color_matrix={self._matrix}:out_range=tv"),
            ("format", "yuv420p"),
            *self._orientation.steps,
        ]
        return self._filters.apply(frame, steps, tone_table(*hdr) if hdr else None)

    def _rgb_steps(self, frame: av.VideoFrame, hdr: tuple[int, int] | None) -> Steps:
        return [
            *_one_field(frame),
            ("scale", f"{self._scale}:flags={_SCALE_FLAGS}"),
            # Planar, because swscale garbles packed 16-bit RGB when the size does not change.
            ("format", "gbrp16le" if hdr else "rgb24"),
        ]


def is_plain(frame: av.VideoFrame, size: tuple[int, int]) -> bool:
    """Whether a frame has the size and format that are written."""
    return (
        (frame.width, frame.height) == size
        and frame.format.name == "yuv420p"
        and frame.color_range != ColorRange.JPEG
        and frame.color_trc not in HDR_TRANSFERS
        and not frame.interlaced_frame
    )


def settle_colour_tags(frame: av.VideoFrame) -> tuple[int, int] | None:
    """Guess a missing matrix as players do, and clear the tags that swscale might refuse.

    Returns the transfer and primaries of an HDR frame.
    """
    hdr = (frame.color_trc, frame.color_primaries) if frame.color_trc in HDR_TRANSFERS else None
    frame.color_trc, frame.color_primaries = ColorTrc.UNSPECIFIED, ColorPrimaries.UNSPECIFIED
    is_rgb = frame.format.is_rgb or frame.format.has_palette
    if not is_rgb and frame.colorspace not in _KNOWN_MATRICES:
        is_hd = frame.height >= 720 or frame.width >= 1280
        frame.colorspace = _BT2020 if hdr else _BT709 if is_hd else _BT601
    return hdr


def _one_field(frame: av.VideoFrame) -> Steps:
    # One field is a picture of one instant, and unlike a deinterlacer needs no other frames.
    return [("field", "top")] if frame.interlaced_frame else []
