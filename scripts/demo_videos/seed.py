"""How to plant a seed in a flower pot."""

from .canvas import Canvas, Scene, arc, ease, scatter, sway

SKY, GRASS, SOIL, LEAF, STEM = "#c4e6f7", "#86c06a", "#4d3220", "#4caf50", "#35853b"


def pot(canvas: Canvas, x: float, y: float, scale: float = 1) -> None:
    """A terracotta pot, with the top of its soil at (x, y)."""
    with canvas.at(x, y, scale):
        canvas.oval("#00000022", 0, 125, 80, 11)
        canvas.polygon("#c8622f", (-76, 20), (76, 20), *arc(0, 120, 54, 9, 0, 180))
        canvas.polygon("#e07b45", (-86, 0), (86, 0), *arc(0, 28, 84, 16, 0, 180))
        canvas.oval("#ee9662", 0, 0, 86, 18)
        canvas.oval(SOIL, 0, 0, 76, 13)


def leaves(canvas: Canvas, x: float, y: float, scale: float) -> None:
    for angle in (-30, -150):
        with canvas.at(x, y, scale, angle):
            canvas.polygon(LEAF, *arc(45, 26, 52, 52, 210, 330), *arc(45, -26, 52, 52, 30, 150))
            canvas.line(STEM, 2.5, (0, 0), (70, 0))


def sunflower(canvas: Canvas, x: float, y: float, bloom: float) -> None:
    canvas.line(STEM, 11, (x, y), (x, y + 215))
    leaves(canvas, x, y + 185, 1.1)
    for colour, first_angle in (("#f5a800", 10), ("#ffd21f", 0)):
        for angle in range(first_angle, 360, 20):
            with canvas.at(x, y, bloom, angle):
                canvas.polygon(colour, *arc(68, 0, 30, 13, 50, 310), (116, 0))
    with canvas.at(x, y, 0.5 + bloom / 2):
        canvas.disc(SOIL, 0, 0, 50)
        for seed_x, seed_y, _ in scatter(90, 45):
            canvas.disc("#94642e", seed_x, seed_y, 2.4)


def fill_pot(canvas: Canvas, progress: float) -> None:
    canvas.backdrop(SKY, GRASS)
    canvas.polygon(SOIL, *arc(510, 325, 95, 60, 180, 360))
    pot(canvas, 270, 200)
    for index, (x, _, _) in enumerate(scatter(30, 20)):
        canvas.disc(SOIL, 280 + x, 122 + 78 * ((3 * progress + index * 0.37) % 1), 3 + index % 3)
    with canvas.at(365, 85, angle=-24 + 5 * sway(progress, 3)):
        canvas.line("#7d8a94", 9, (0, 0), (60, 0))
        canvas.box("#2e7d4f", 50, -12, 150, 12, 11)
        canvas.polygon("#97a5b0", (15, -30), (15, 30), (-55, 26), (-105, 0), (-55, -26))
        canvas.oval(SOIL, -42, -8, 42, 19)


def sow_seed(canvas: Canvas, progress: float) -> None:
    canvas.backdrop(SKY)
    canvas.box("#6b472d", 0, 170, 640, 360)
    for x, y, _ in scatter(150, 340):
        canvas.oval(SOIL, 320 + x, 268 + y * 0.27, 6, 3)
    canvas.polygon("#33200f", *arc(320, 170, 62, 140, 0, 180))
    with canvas.at(320, 70 + 185 * ease(progress, 0.25, 0.9), 1.2, 20 * sway(progress, 1)):
        canvas.polygon("#efe3c8", *arc(0, 8, 24, 30, -35, 215), (0, -44))
        for x in (-13, 0, 13):
            canvas.line("#3a3530", 5, (x / 6, -33), (x, 2), (x * 0.7, 28))


def water(canvas: Canvas, progress: float) -> None:
    canvas.backdrop(SKY, GRASS)
    pot(canvas, 440, 230, 0.85)
    for index, (spread, _, _) in enumerate(scatter(45, 40)):
        fall = (4 * progress + index * 0.23) % 1
        canvas.oval("#2b8fe0", 385 + (55 + spread) * fall, 125 + 100 * fall**1.6, 2.5, 5)
    with canvas.at(185, 125, angle=22 + 3 * sway(progress, 2)):
        canvas.line("#1f7a5c", 12, *arc(-62, 0, 48, 44, 90, 270))
        canvas.line("#1f7a5c", 10, *arc(0, -58, 44, 40, 180, 360))
        canvas.polygon("#1f7a5c", (55, 50), (55, 14), (160, -62), (168, -52))
        canvas.polygon("#f4c542", (152, -58), (170, -94), (200, -54), (163, -44))
        canvas.box("#2aa37b", -66, -62, 66, 66, 12)
        canvas.box("#7fd6b6", -66, -34, 66, -24)


def set_by_window(canvas: Canvas, progress: float) -> None:
    canvas.backdrop("#f1dfc3")
    canvas.box("white", 140, 20, 500, 300)
    canvas.box("#8fd0f5", 154, 34, 486, 290)
    canvas.box(GRASS, 154, 245, 486, 290)
    for angle in range(0, 360, 30):
        with canvas.at(405, 96, angle=angle + 50 * progress):
            canvas.line("#ffd21f", 5, (39, 0), (52, 0))
    canvas.disc("#ffd21f", 405, 96, 31)
    canvas.box("white", 314, 30, 326, 295)
    canvas.box("white", 150, 156, 490, 167)
    canvas.box("#b98552", 110, 290, 530, 310, 5)
    for edge, inward in ((95, 1), (545, -1)):
        folds = [(0, 10), (100, 10), (40, 190), (55, 280), (0, 280)]
        canvas.polygon("#d9605a", *[(edge + inward * x, y) for x, y in folds])
    pot(canvas, 245 + 75 * ease(progress, 0, 0.5), 222, 0.56)


def sprout(canvas: Canvas, progress: float) -> None:
    canvas.backdrop("#fdf3d6", "#b98552")
    pot(canvas, 320, 225)
    growth = 0.4 + 0.6 * ease(progress, 0, 0.7)
    canvas.line(STEM, 9, (320, 225), (320, 225 - 115 * growth))
    leaves(canvas, 320, 225 - 115 * growth, 1.4 * growth)


def bloom(canvas: Canvas, progress: float) -> None:
    canvas.backdrop("#8fd0f5")
    sunflower(canvas, 320, 150, 0.55 + 0.6 * ease(progress, 0, 0.6))


def garden(canvas: Canvas, progress: float) -> None:
    canvas.backdrop(SKY)
    for x in range(0, 640, 46):
        canvas.polygon("white", (x, 290), (x, 150), (x + 18, 128), (x + 36, 150), (x + 36, 290))
    canvas.box(GRASS, 0, 285, 640, 360)
    for x in (160, 320, 480):
        pot(canvas, x, 260, 0.55)
        with canvas.at(x, 260, angle=4 * sway(progress, 2, x)):
            canvas.line(STEM, 6, (0, 0), (0, -55))
            leaves(canvas, 0, -55, 0.65)


SCENES = [
    Scene(fill_pot, "Start by filling a flower pot with soil."),
    Scene(sow_seed, "Make a small hole in the dirt and drop in one seed."),
    Scene(water, "Give it a good drink with the watering can."),
    Scene(set_by_window, "Then put the pot next to a sunny window."),
    Scene(sprout, "After a week, you will see a sprout with two green leaves."),
    Scene(bloom),
    Scene(garden, "That is all for today, so good luck and have fun."),
]
