"""Run frames through a chain of FFmpeg's filters, one frame out for each that goes in."""

import av
from av.filter import Graph

# Each filter's name and arguments.
Steps = list[tuple[str, str]]
LOOK_UP = ("haldclut", "")


class Filters:
    """Keeps its graph for as long as the steps and the frames' format stay the same."""

    def __init__(self) -> None:
        self._graph = Graph()
        self._built_for: object = None
        self._count = 0

    def apply(
        self, frame: av.VideoFrame, steps: Steps, table: av.VideoFrame | None = None
    ) -> av.VideoFrame:
        """`table` is the second input of a `LOOK_UP` step."""
        steps = [_source_of(frame), *steps, ("buffersink", "")]
        if (steps, table) != self._built_for:
            self._graph, self._built_for = _build_graph(steps, table), (steps, table)
        # A filter with two inputs pairs their frames by time.
        frame.pts = self._count = self._count + 1
        self._graph.vpush(frame, at=0)
        return self._graph.vpull()


def _source_of(frame: av.VideoFrame) -> tuple[str, str]:
    return "buffer", (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1"
        f":colorspace={frame.colorspace}:range={frame.color_range}"
    )


def _build_graph(steps: Steps, table: av.VideoFrame | None) -> Graph:
    graph = Graph()
    graph.threads = 1
    nodes = [graph.add(name, arguments or None) for name, arguments in steps]
    graph.link_nodes(*nodes)
    if table is not None:
        lookup = nodes[steps.index(LOOK_UP)]
        graph.add(*_source_of(table)).link_to(lookup, input_idx=1)
    graph.configure()
    if table is not None:
        table.pts = 0
        graph.vpush(table, at=1)
        graph.vpush(None, at=1)
    return graph
