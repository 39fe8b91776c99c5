"""Flat shapes with smooth edges, and a little arithmetic to move them."""

import cmath
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from PIL import Image, ImageDraw

WIDTH, HEIGHT = 640, 360
SUPERSAMPLING = 3  # Pillow does not antialias, so draw large and shrink
GOLDEN_ANGLE = 137.5

Point = tuple[float, float]


class Canvas:
    """One frame. Angles are in degrees, clockwise from three o'clock."""

    def __init__(self) -> None:
        self._image = Image.new("RGB", (WIDTH * SUPERSAMPLING, HEIGHT * SUPERSAMPLING))
        self._pen = ImageDraw.Draw(self._image, "RGBA")
        # As complex numbers, one product both scales and rotates a point.
        self._origin, self._unit = 0j, complex(SUPERSAMPLING)

    def picture(self) -> Image.Image:
        return self._image.reduce(SUPERSAMPLING)

    @contextmanager
    def at(self, x: float, y: float, scale: float = 1, angle: float = 0) -> Iterator[None]:
        """Draw around a new origin, scaled and rotated."""
        outer = self._origin, self._unit
        self._origin += self._unit * complex(x, y)
        self._unit *= cmath.rect(scale, math.radians(angle))
        yield
        self._origin, self._unit = outer

    def polygon(self, colour: str, *corners: Point) -> None:
        self._pen.polygon(self._pixels(corners), colour)

    def line(self, colour: str, width: float, *points: Point) -> None:
        self._pen.line(self._pixels(points), colour, round(width * abs(self._unit)))
        for point in points:
            self.disc(colour, *point, width / 2)

    def disc(self, colour: str, x: float, y: float, radius: float) -> None:
        self._pen.circle(self._pixels([(x, y)])[0], radius * abs(self._unit), colour)

    def oval(self, colour: str, x: float, y: float, x_radius: float, y_radius: float) -> None:
        self.polygon(colour, *arc(x, y, x_radius, y_radius))

    def box(
        self, colour: str, left: float, top: float, right: float, bottom: float, radius: float = 0
    ) -> None:
        self.polygon(
            colour,
            *arc(right - radius, bottom - radius, radius, radius, 0, 90),
            *arc(left + radius, bottom - radius, radius, radius, 90, 180),
            *arc(left + radius, top + radius, radius, radius, 180, 270),
            *arc(right - radius, top + radius, radius, radius, 270, 360),
        )

    def backdrop(self, wall: str, ground: str | None = None) -> None:
        self.box(wall, 0, 0, WIDTH, HEIGHT)
        if ground:
            self.box(ground, 0, 285, WIDTH, HEIGHT)

    def _pixels(self, points: list[Point] | tuple[Point, ...]) -> list[Point]:
        placed = (self._origin + self._unit * complex(*point) for point in points)
        return [(point.real, point.imag) for point in placed]


@dataclass(frozen=True)
class Scene:
    """A shot and what is said over it. `draw` is given the shot's progress, from 0 to 1."""

    draw: Callable[[Canvas, float], None]
    sentence: str | None = None


def arc(
    x: float, y: float, x_radius: float, y_radius: float, start: int = 0, end: int = 360
) -> list[Point]:
    angles = map(math.radians, range(start, end + 1, 5))
    return [(x + x_radius * math.cos(angle), y + y_radius * math.sin(angle)) for angle in angles]


def scatter(count: int, radius: float) -> Iterator[tuple[float, float, float]]:
    """Positions and angles that cover a disc evenly, as a sunflower's seeds do."""
    for index in range(count):
        angle = index * GOLDEN_ANGLE
        point = cmath.rect(radius * math.sqrt((index + 0.5) / count), math.radians(angle))
        yield point.real, point.imag, angle


def ease(progress: float, start: float = 0, end: float = 1) -> float:
    """Rise smoothly from 0 to 1 as progress goes from start to end."""
    share = min(max((progress - start) / (end - start), 0), 1)
    return share * share * (3 - 2 * share)


def sway(progress: float, cycles: float, phase: float = 0) -> float:
    return math.sin(progress * cycles * math.tau + phase)
