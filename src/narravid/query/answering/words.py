"""Everyday answers, by which a video can be described before any corpus has taught us its own."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(","))


ADULTS = _words("man, woman")
ACTIONS = _words(
    """talking, singing, dancing, walking, running, jumping, sitting, standing, lying down,
    sleeping, eating, drinking, cooking, baking, frying, boiling, cutting, chopping, peeling,
    grating, mixing, stirring, pouring, spreading, kneading, grilling, washing, cleaning, painting,
    drawing, writing, reading, typing, sewing, knitting, folding, drilling, sawing, hammering,
    repairing, digging, planting, driving, riding, cycling, swimming, climbing, skiing, surfing,
    fishing, flying, playing, fighting, shooting, throwing, kicking, exercising, stretching,
    lifting weights, squatting, push-ups, pull-ups, yoga, bandaging, coughing, crying, laughing,
    smiling, hugging, kissing, shopping, applying makeup, brushing hair"""
)
PLACES = _words(
    """kitchen, bedroom, bathroom, living room, office, classroom, gym, garage, workshop, hospital,
    restaurant, shop, studio, stage, stadium, street, road, park, garden, field, forest, beach,
    mountain, desert, river, sea, swimming pool, city, farm"""
)
BODY = _words(
    """hand, finger, arm, elbow, shoulder, back, chest, stomach, leg, knee, foot, ankle, head, face,
    neck, nose, mouth, eye, ear, hair, teeth, skin"""
)
THINGS = _words(
    """boy, girl, baby, dog, cat, horse, cow, sheep, pig, bird, fish, monkey, rabbit, bear, lion,
    tiger, elephant, snake, turtle, insect, shirt, jacket, dress, suit, shorts, trousers, tank top,
    apron, uniform, hat, helmet, glasses, gloves, shoes, bag, watch, jewelry, makeup, food, bread,
    dough, flour, sugar, salt, butter, oil, egg, milk, cheese, cream, chocolate, cake, cookies,
    pancakes, pizza, pasta, noodles, rice, soup, sauce, salad, sandwich, burger, tortilla, meat,
    chicken, bacon, sausage, shrimp, vegetables, potato, tomato, onion, garlic, carrot, pepper,
    cucumber, broccoli, mushrooms, beans, corn, herbs, spices, fruit, apple, banana, lemon, berries,
    nuts, water, ice, coffee, tea, juice, wine, bowl, plate, cup, glass, bottle, jar, pan, pot,
    baking tray, cutting board, knife, spoon, fork, spatula, whisk, tongs, blender, oven, stove,
    microwave, grill, fridge, sink, tap, table, chair, sofa, bed, desk, shelf, door, window, wall,
    floor, stairs, mirror, lamp, pillow, blanket, towel, cloth, soap, sponge, bucket, box, paper,
    book, pen, pencil, scissors, glue, tape, rope, yarn, fabric, needle, brush, paint, wood, metal,
    brick, pipe, wire, hammer, screwdriver, wrench, drill, saw, screws, ladder, shovel, soil, plant,
    flowers, tree, grass, sand, rock, snow, fire, smoke, sky, house, car, truck, bus, train,
    airplane, boat, bicycle, motorcycle, skateboard, wheel, engine, phone, computer, television,
    camera, microphone, video game, toy, doll, cards, money, guitar, piano, drums, violin, flute,
    ball, football, basketball, tennis, golf, barbell, dumbbells, kettlebell, bench, exercise mat,
    treadmill, bandage, medicine, first aid kit, inhaler, syringe, blood, ambulance, gun, sword,
    map"""
)
COLOURS = _words("black, white, grey, red, orange, yellow, green, blue, purple, pink, brown")
NUMBERS = _words("one, two, three, four, five, six")
_OTHERS = _words("people, doctor, chef, police officer, yes, no")

EVERYDAY = (*ADULTS, *ACTIONS, *PLACES, *BODY, *THINGS, *COLOURS, *NUMBERS, *_OTHERS)
