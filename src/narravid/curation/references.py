"""Fixed texts that scores are measured against, so that a score means the same in every video."""


def _lines(text: str, separator: str = "\n") -> tuple[str, ...]:
    return tuple(line.strip() for line in text.strip().split(separator))


# Narration about something that a camera could show, across many kinds of how-to video.
SHOWABLE = _lines("""
    Now chop the carrots into small pieces.
    Pour the milk into the saucepan and give it a stir.
    I'm just going to crack two eggs into this bowl.
    Roll the pastry out on a floured board.
    Then we put the tray in the oven.
    Season the fish with salt and pepper.
    As you can see, the onions are turning golden brown.
    Spread the frosting over the top of the cake.
    Drain the noodles in a colander.
    Drill a hole through the bracket.
    Tighten the bolt with a wrench.
    So what you want to do is sand the edges of the plank.
    Apply the paint with a roller.
    Measure the pipe and mark it with a pencil.
    Jack up the car and take off the wheel.
    Unscrew the cap and check the oil.
    Slide the chain back onto the sprocket.
    Plug the cable into the back of the computer.
    Fold the paper in half along the diagonal.
    Pull the yarn through the loop.
    Pin the two pieces of fabric together.
    Glue the beads onto the ribbon.
    Dig a hole and set the shrub in it.
    Cut off the dead branches with the shears.
    Here I have a bucket, a sponge and some gloves.
    Wipe the mirror with a dry cloth.
    Brush the dog's coat from head to tail.
    Blend the powder across your cheeks.
    Next, divide her hair into three sections.
    Step forward with your left leg and bend your knee.
    Raise both arms above your head.
    Lie on your side on the mat.
    Keep your back flat and hold the weight close to your body.
    Swing the racket through the ball.
    Wrap the strap around his ankle.
    Kneel beside them and hold their hand.
    Rinse your hands under the tap.
    Place your finger on the second string of the guitar.
    Tie the rope to the post.
    This is the finished shelf.
    A woman is talking to a group of children.
    Two men are playing basketball.
    A car drives down the road.
    A cartoon character runs through a forest.
    a girl is singing on a stage
    a reporter interviews a man in a suit
    someone is playing a video game
    a crowd of people are dancing outside
    there is a cat on the sofa
    a person shows how a toy works
""")

# Narration that no picture can show.
CHATTER = _lines("""
    Don't forget to subscribe.
    Please like, share and subscribe to my channel.
    Hit the bell so you never miss a new video.
    Thanks for watching, and see you next time.
    Hi everyone, and welcome back.
    My name is Alex and I've been doing this for twenty years.
    Let me know what you think in the comments below.
    You'll find the link in the description.
    Visit our website for more information.
    Today's episode is brought to you by our sponsor.
    In this tutorial I'll explain everything you need to know.
    I hope you found this helpful.
    Okay, so let's get started.
    All right.
    Step three.
    Introduction.
    Tips and warnings.
    That's all there is to it.
    It's really not that hard, is it?
    This is very important, so keep it in mind.
    A lot of people get this wrong.
    There are three reasons for that.
    It depends on what you prefer.
    You can skip this if you're in a hurry.
    It usually takes about twenty minutes.
    It should last for a couple of weeks.
    This will make it much easier later on.
    That lowers the risk of problems in the long run.
    Studies suggest that it makes a big difference.
    If that doesn't work, ask a professional for advice.
    If things get worse, get help straight away.
    Symptoms can vary from person to person.
    It may be caused by a number of things.
    Never do this without proper training.
    Be patient and don't worry.
    My grandmother taught me this when I was young.
    I absolutely love the way it smells and tastes.
    It's cheap, healthy and full of vitamins.
    You can buy it online for about ten dollars.
    I don't know, I guess we'll see what happens.
    The government changed the law last year.
    The idea goes back to the nineteenth century.
    We'll come back to that in a minute.
    Good luck, and have fun.
""")

# Answers that name something to look at, and answers that do not.
THINGS = _lines(
    """knife, frying pan, wooden spoon, mixing bowl, oven, butter, chopped onions, flour, chicken,
    sauce, apple, water, bottle, hammer, screws, power drill, ladder, wall, floor, table, chair,
    window, car, tire, bicycle, engine, laptop, phone, scissors, paper, fabric, rope, brush, paint,
    soil, flowers, tree, dog, horse, baby, man, woman, hand, fingers, left arm, knees, feet, face,
    hair, shoulder, back, shirt, shoes, towel, blanket, ball, dumbbells, mat, guitar, box, kitchen,
    beach, road, stage""",
    ",",
)
NOTIONS = _lines(
    """idea, reason, problem, advice, information, five minutes, two weeks, moment, risk, quality,
    difference, result, process, method, next step, mistake, condition, situation, experience,
    effort, pressure, flavor, smell, temperature, health, pain, safety, help, price, size, amount,
    angle, position, direction, good job, best way, important point, beginning, name, number,
    energy, balance, care, attention, change, service, system, society, life, world, symptoms,
    twenty percent, easy, comfortable, careful, using, making, website""",
    ",",
)

# What a frame can be apart from its subject.
TEXT_SCREENS = (
    "a title card with words on a plain background",
    "a presentation slide with text",
    "a screen that shows only text",
    "a logo on a plain background",
    "a blank screen",
)
SCENES = (
    "a photo of a person doing something",
    "a close-up photo of hands and objects",
    "a video frame of a room",
    "a video frame of an outdoor scene",
    "a photo of food",
    "a cartoon of a person",
    "an illustration of an object",
    "a video game scene",
)
WITH_WRITING = (
    "a video frame with subtitles",
    "a picture with a caption written on it",
    "a meme with text",
)
WITHOUT_WRITING = ("a video frame", "a picture", "a photo")
