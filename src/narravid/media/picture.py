"""Turn a decoded frame into the RGB picture that a player would show."""

from dataclasses import dataclass
from typing import Self

import av
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorPrimaries, ColorTrc
from numpy.typing import NDArray

from narravid.media.hdr import HDR_TRANSFERS, tone_map

Picture = NDArray[np.uint8]
_Steps = list[tuple[str, str]]

# Without the last three, swscale rounds coarsely and halves the colour resolution.
_SCALE_FLAGS = "bilinear+accurate_rnd+full_chroma_int+full_chroma_inp"
# Values of FFmpeg's AVColorSpace, which PyAV does not name.
_BT709, _BT601, _BT2020 = 1, 6, 9
_KNOWN_MATRICES = (_BT709, 4, 5, _BT601, 7, _BT2020)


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


class Renderer:
    """Makes upright RGB pictures of one size from frames whose size and format may change."""

    def __init__(self, orientation: Orientation, width: int, height: int) -> None:
        self._orientation = orientation
        self._size = orientation.turn_size(width, height)
        self._graph = Graph()
        self._steps: _Steps = []

    def render(self, frame: av.VideoFrame) -> Picture:
        transfer, primaries = frame.color_trc, frame.color_primaries
        is_hdr = transfer in HDR_TRANSFERS
        _settle_colour_tags(frame, is_hdr)
        # Planar, because swscale garbles packed 16-bit RGB when the size does not change.
        steps = _filter_steps(frame, *self._size, "gbrp16le" if is_hdr else "rgb24")
        if steps != self._steps:
            self._graph, self._steps = _build_graph(steps), steps
        self._graph.vpush(frame)
        pixels = self._graph.vpull().to_ndarray()
        if is_hdr:
            pixels = tone_map(np.asarray(pixels, np.float64) / 0xFFFF, transfer, primaries)
        return self._orientation.turn(pixels.astype(np.uint8, copy=False))


def _settle_colour_tags(frame: av.VideoFrame, is_hdr: bool) -> None:
    """Guess a missing matrix as players do, and clear the tags that swscale might refuse."""
    frame.color_trc, frame.color_primaries = ColorTrc.UNSPECIFIED, ColorPrimaries.UNSPECIFIED
    is_rgb = frame.format.is_rgb or frame.format.has_palette
    if not is_rgb and frame.colorspace not in _KNOWN_MATRICES:
        is_hd = frame.height >= 720 or frame.width >= 1280
        frame.colorspace = _BT2020 if is_hdr else _BT709 if is_hd else _BT601


def _filter_steps(frame: av.VideoFrame, width: int, height: int, pixel_format: str) -> _Steps:
    source = (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1"
        f":colorspace={frame.colorspace}:range={frame.color_range}"
    )
    return [
        ("buffer", source),
        # One field is a picture of one instant, and unlike a deinterlacer needs no other frames.
        *([("field", "top")] if frame.interlaced_frame else []),
        ("scale", f"{width}:{height}:flags={_SCALE_FLAGS}"),
        ("format", pixel_format),
        ("buffersink", ""),
    ]


def _build_graph(steps: _Steps) -> Graph:
    graph = Graph()
    graph.threads = 1
    graph.link_nodes(*(graph.add(name, arguments) for name, arguments in steps)).configure()
    return graph
