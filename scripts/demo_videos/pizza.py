"""How to top and bake a pizza."""

from .canvas import Canvas, Scene, arc, ease, scatter, sway

DOUGH, CRUST, SAUCE, CHEESE = "#f5e1b5", "#dd9f4f", "#d4361f", "#ffd966"
CENTRE = (320, 180)


def table(canvas: Canvas) -> None:
    canvas.backdrop("#a9744a")
    for y in range(45, 360, 90):
        canvas.line("#93623c", 3, (0, y), (640, y))


def base(canvas: Canvas, sauce_radius: float = 132) -> None:
    canvas.disc(DOUGH, 0, 0, 155)
    canvas.disc(SAUCE, 0, 0, sauce_radius)


def grated_cheese(canvas: Canvas, share: float = 1) -> None:
    for index, (x, y, angle) in enumerate(scatter(320, 122)):
        # A stride, so that the shreds land all over and not from the middle outwards.
        if index * 7 % 32 < 32 * share:
            with canvas.at(x, y, angle=angle * index):
                canvas.line(CHEESE, 5, (-8, 0), (8, 0))


def toppings(canvas: Canvas, share: float = 1) -> None:
    for index, (x, y, angle) in enumerate(scatter(17, 113)):
        with canvas.at(x, y, ease(share * 18, index, index + 2), angle):
            if index % 3 == 1:
                canvas.box("#f3e6d3", -6, -2, 6, 18, 4)
                canvas.polygon("#8c6a4f", *arc(0, 3, 19, 19, 180, 360))
            else:
                canvas.disc("#a8231a", 0, 0, 20)
                for fat_x, fat_y, _ in scatter(6, 15):
                    canvas.disc("#dc7560", fat_x, fat_y, 2.2)


def baked_pizza(canvas: Canvas) -> None:
    canvas.disc(CRUST, 0, 0, 155)
    canvas.disc(SAUCE, 0, 0, 136)
    canvas.disc(CHEESE, 0, 0, 128)
    toppings(canvas)


def roll_dough(canvas: Canvas, progress: float) -> None:
    table(canvas)
    for x, y, _ in scatter(260, 200):
        canvas.disc("#ffffff99", 320 + x * 1.2, 180 + y, 2)
    canvas.disc(DOUGH, *CENTRE, 105 + 50 * progress)
    with canvas.at(320, 180 + 60 * sway(progress, 2), angle=-14):
        canvas.box("#6f421f", -225, -11, 225, 11, 11)
        canvas.box("#dba467", -150, -28, 150, 28, 12)
        canvas.line("#efc795", 6, (-130, -13), (130, -13))


def spread_sauce(canvas: Canvas, progress: float) -> None:
    table(canvas)
    for x, y in ((80, 90), (95, 270), (560, 280)):
        canvas.disc("#e8402a", x, y, 42)
        for angle in range(0, 360, 72):
            with canvas.at(x, y - 10, angle=angle):
                canvas.oval("#3d8b3d", 10, 0, 12, 4)
    with canvas.at(*CENTRE):
        base(canvas, 65 + 67 * ease(progress))
    with canvas.at(320 + 45 * sway(progress, 3), 180 + 45 * sway(progress, 3, 1.6), angle=-35):
        canvas.line("#cfd8de", 13, (0, 0), (190, 0))
        canvas.oval("#cfd8de", 0, 0, 40, 27)
        canvas.oval("#aa2814", -3, 0, 29, 18)


def sprinkle_cheese(canvas: Canvas, progress: float) -> None:
    table(canvas)
    with canvas.at(250, 180):
        base(canvas)
        grated_cheese(canvas, 0.15 + progress)
    canvas.polygon("#ffe699", (440, 165), (570, 95), (610, 165))
    canvas.box("#ffc933", 440, 165, 610, 245)
    for x, y, radius in ((470, 195, 13), (520, 220, 15), (555, 187, 10), (588, 218, 11)):
        canvas.disc("#e0a010", x, y, radius)


def add_toppings(canvas: Canvas, progress: float) -> None:
    table(canvas)
    with canvas.at(*CENTRE, scale=1.1):
        base(canvas)
        grated_cheese(canvas)
        toppings(canvas, min(0.2 + 1.3 * progress, 1))


def bake(canvas: Canvas, progress: float) -> None:
    canvas.backdrop("#d5e6e3", "#8d9aa3")
    canvas.box("#f4f6f8", 150, 20, 490, 340, 12)
    canvas.box("#b9c2ca", 150, 20, 490, 80, 12)
    for x in (200, 280, 360, 440):
        canvas.disc("#303640", x, 50, 15)
        canvas.line("white", 3, (x, 50), (x + 7, 41))
    canvas.line("#7d8a94", 11, (195, 103), (445, 103))
    canvas.box("#23262c", 175, 125, 465, 315, 14)
    canvas.box(f"#ff7a1a{round(120 + 45 * sway(progress, 2)):02x}", 190, 140, 450, 300, 8)
    canvas.line("#ffd23f", 4, *[(x, 155 + x % 40 / 2) for x in range(200, 441, 20)])
    canvas.line("#cfd8de", 4, (192, 268), (448, 268))
    canvas.oval(CRUST, 320, 245, 108, 25)
    canvas.oval(CHEESE, 320, 242, 92, 18)
    for x, y, _ in scatter(10, 78):
        canvas.oval("#a8231a", 320 + x, 242 + y / 6, 11, 4)


def hungry_cat(canvas: Canvas, progress: float) -> None:
    fur, stripe = "#f0973c", "#c96f1c"
    canvas.backdrop("#d5e6e3", "#8d9aa3")
    with canvas.at(375, 305, angle=10 * sway(progress, 2)):
        canvas.line(stripe, 22, *arc(0, -65, 85, 65, -30, 90))
    canvas.oval(fur, 320, 255, 80, 80)
    canvas.oval("#fff4e3", 320, 250, 38, 58)
    with canvas.at(320, 135, angle=6 * sway(progress, 1)):
        canvas.oval(fur, 0, 0, 82, 66)
        for side in (-1, 1):
            canvas.polygon(fur, (78 * side, -18), (74 * side, -105), (18 * side, -60))
            canvas.polygon("#f7b9b0", (66 * side, -44), (66 * side, -86), (38 * side, -61))
            canvas.oval("#bfe36b", 32 * side, -8, 16, 2 if 0.6 < progress < 0.65 else 15)
            canvas.oval("#23262c", 32 * side, -8, 5, 2 if 0.6 < progress < 0.65 else 13)
            canvas.disc("#fff4e3", 14 * side, 30, 19)
            canvas.line("#23262c", 2, *arc(11 * side, 28, 11, 10, 0, 180))
            for droop in (-14, 2, 18):
                canvas.line("#23262c", 1.5, (32 * side, 28), (115 * side, 26 + droop))
        for x in (-15, 0, 15):
            canvas.line(stripe, 6, (x, -60), (x * 0.7, -38))
        canvas.polygon("#e0707a", (-10, 14), (10, 14), (0, 27))
    for x in (288, 352):
        canvas.oval("#fff4e3", x, 328, 26, 14)


def serve(canvas: Canvas, progress: float) -> None:
    canvas.backdrop("#3f7d5a")
    with canvas.at(*CENTRE, angle=30 * progress):
        canvas.disc("white", 0, 0, 172)
        baked_pizza(canvas)
        for angle in range(0, 180, 45):
            with canvas.at(0, 0, angle=angle):
                canvas.line("#9a5a22", 3, (-154, 0), (154, 0))


SCENES = [
    Scene(roll_dough, "Flatten the dough with a wooden rolling pin."),
    Scene(spread_sauce, "Spread the tomato sauce with a big spoon."),
    Scene(sprinkle_cheese, "Now sprinkle plenty of cheese on top."),
    Scene(add_toppings, "Add some pepperoni and a few mushrooms."),
    Scene(bake, "Bake the pizza in a hot oven for ten minutes."),
    Scene(hungry_cat),
    Scene(serve, "I hope you enjoyed this, and I will see you soon."),
]
