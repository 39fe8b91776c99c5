"""How to make a cup of tea."""

from .canvas import Canvas, Scene, arc, ease, scatter, sway

WOOD, IRON, WATER, TEA = "#c8935f", "#303640", "#8fd0f0", "#8a4516"


def steam(canvas: Canvas, x: float, y: float, progress: float) -> None:
    for offset in (-24, 0, 24):
        wisp = [(x + offset + 6 * sway(progress, 3, -up / 10), y - up) for up in range(0, 64, 2)]
        canvas.line("white", 6, *wisp)


def kettle(canvas: Canvas) -> None:
    canvas.line(IRON, 13, *arc(0, -55, 60, 75, 180, 360))
    canvas.polygon("#24709f", (70, 35), (115, 5), (150, -62), (124, -62), (98, -22), (65, -15))
    canvas.polygon("#2f8ac2", *arc(0, 50, 100, 125, 180, 360))
    canvas.box("#cfd8de", -102, 46, 102, 62, 7)
    canvas.oval("#cfd8de", 0, -69, 42, 11)
    canvas.disc(IRON, 0, -86, 11)
    canvas.line("#a5d6f3", 8, *arc(0, 50, 78, 102, 195, 235))


def mug(canvas: Canvas, drink: str) -> None:
    canvas.oval("#00000022", 5, 70, 90, 13)
    canvas.line("#c22a2a", 17, *arc(66, 0, 44, 38, -90, 90))
    canvas.box("#df3535", -68, -65, 68, 72, 28)
    canvas.box("#df3535", -68, -65, 68, 0)
    canvas.oval("#fff4ea", 0, -65, 68, 18)
    canvas.oval(drink, 0, -64, 60, 13)
    canvas.line("#f47c74", 8, (-48, -28), (-48, 38))


def boil_water(canvas: Canvas, progress: float) -> None:
    canvas.backdrop("#f7dfb5", "#dfe3e8")
    canvas.box(IRON, 110, 275, 530, 292, 6)
    for x in range(170, 480, 100):
        canvas.disc(IRON, x, 326, 18)
        canvas.line("white", 4, (x, 326), (x, 313))
    for x in range(235, 390, 25):
        height = 32 + 6 * sway(progress, 9, x)
        canvas.polygon("#ff8a1e", *arc(x, 266, 11, 9, 0, 180), (x, 272 - height))
        canvas.oval("#ffe066", x, 267, 5, 7)
    with canvas.at(310, 180, angle=sway(progress, 12) * progress):
        kettle(canvas)
    steam(canvas, 455, 100, progress)


def add_tea_bag(canvas: Canvas, progress: float) -> None:
    canvas.backdrop("#cde8dc", WOOD)
    with canvas.at(320, 255):
        mug(canvas, "#d9c8bb")
    with canvas.at(320, 105 + 130 * ease(progress, 0.55), angle=6 * sway(progress, 2)):
        canvas.line("#7a6a58", 2, (0, -40), (0, -78))
        canvas.box("#3d9a50", -15, -102, 15, -76, 3)
        canvas.polygon("#fffaf0", (-20, -48), (20, -48), (38, -28), (38, 48), (-38, 48), (-38, -28))
        canvas.box("#c9a273", -30, -6, 30, 41, 6)
        for x, y, _ in scatter(40, 22):
            canvas.disc("#5b3a1a", x * 1.15, 18 + y * 0.85, 2)
    # The mug's front again, so that the bag sinks behind it.
    canvas.polygon("#df3535", *arc(320, 190, 68, 18, 0, 180), (280, 310), (360, 310))
    canvas.line("#f47c74", 8, (272, 227), (272, 293))


def pour_water(canvas: Canvas, progress: float) -> None:
    canvas.backdrop("#cde8dc", WOOD)
    with canvas.at(400, 265):
        mug(canvas, TEA if progress > 0.5 else "#d9a35f")
    canvas.line(WATER, 11 + 2 * sway(progress, 10), *arc(335, 200, 55, 76, 280, 360))
    with canvas.at(205, 100, 0.95, 34 + 1.5 * sway(progress, 1)):
        kettle(canvas)
    steam(canvas, 440, 170, progress)


def wait(canvas: Canvas, progress: float) -> None:
    canvas.backdrop("#f3cdbf")
    canvas.disc(IRON, 320, 180, 150)
    canvas.disc("white", 320, 180, 136)
    for minute in range(60):
        with canvas.at(320, 180, angle=6 * minute):
            width, length = (2, 6) if minute % 5 else (6, 18)
            canvas.line(IRON, width, (0, length - 126), (0, -126))
    hands = [(IRON, 10, 68, 300), (IRON, 7, 102, 48 + 18 * progress)]
    for colour, width, length, angle in [*hands, ("#df3535", 3, 112, 1080 * progress)]:
        with canvas.at(320, 180, angle=angle):
            canvas.line(colour, width, (0, 14), (0, -length))
    canvas.disc(IRON, 320, 180, 9)


def slice_lemon(canvas: Canvas, progress: float) -> None:
    canvas.backdrop("#cfe3f3")
    canvas.box(WOOD, 60, 40, 580, 325, 30)
    with canvas.at(215, 160, angle=-15):
        canvas.oval("#ffd91f", 0, 0, 118, 20)
        canvas.oval("#ffd91f", 0, 0, 100, 74)
        canvas.line("#fff3a6", 8, *arc(0, 0, 78, 54, 215, 270))
    with canvas.at(380 + 70 * ease(progress), 165, angle=70 * ease(progress)):
        canvas.disc("#ffd000", 0, 0, 80)
        canvas.disc("#fffbe0", 0, 0, 72)
        for angle in range(0, 360, 45):
            with canvas.at(0, 0, angle=angle):
                canvas.polygon("#ffe45c", (7, 0), *arc(0, 0, 66, 66, -20, 20))
    canvas.polygon("#eef2f5", (250, 270), (480, 270), (430, 298), (250, 302))
    canvas.box(IRON, 150, 268, 255, 290, 8)


def serve_cookies(canvas: Canvas, progress: float) -> None:
    canvas.backdrop("#79b8b0")
    canvas.disc("white", 320, 180, 172)
    canvas.disc("#e9eef2", 320, 180, 148)
    for index, (x, y) in enumerate([(255, 140), (385, 135), (322, 252)]):
        with canvas.at(x, y, ease(progress, 0.1 * index - 0.2, 0.1 * index), 40 * progress + x):
            canvas.disc("#b97d3c", 0, 0, 66)
            canvas.disc("#dca660", -1, -1, 61)
            for chip_x, chip_y, angle in scatter(11, 52):
                with canvas.at(chip_x, chip_y, angle=angle):
                    canvas.box("#4a2a17", -7, -5, 7, 5, 4)


def finished_tea(canvas: Canvas, progress: float) -> None:
    canvas.backdrop("#f0cf9c", WOOD)
    with canvas.at(310, 225, 1.2 + 0.1 * progress):
        mug(canvas, TEA)
        steam(canvas, 0, -92, progress)


SCENES = [
    Scene(boil_water, "First, boil some water in a kettle on the stove."),
    Scene(add_tea_bag, "Drop a tea bag into your favorite mug."),
    Scene(pour_water, "Pour the hot water into the red mug."),
    Scene(wait, "Watch the clock, and let it steep for three minutes."),
    Scene(slice_lemon, "Cut a slice of lemon on a wooden board."),
    Scene(serve_cookies),
    Scene(finished_tea, "Thanks for watching, and see you next time."),
]
