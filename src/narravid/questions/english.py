"""The closed classes of English words, which mark where a noun phrase begins and ends."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = _words("a an the some my your our his her their its each every both another any")
DEMONSTRATIVES = _words("this that these those")
PREPOSITIONS = _words(
    """about above across against along around at behind below beneath beside between by down for
    from in inside into near of off on onto out outside over through toward towards under
    underneath up with within without"""
)
PRONOUNS = _words(
    """i me you he him she it we us they them mine yours ours theirs myself yourself yourselves
    himself herself itself ourselves themselves one ones someone somebody something anyone anybody
    anything everyone everybody everything nobody nothing other others what which who whom whose"""
)
_LINKS = _words(
    """and or but nor so then than because if unless until till when whenever while where why how
    as to using like after before during since once though although whether not no yes"""
)
_AUXILIARIES = _words(
    """am is are was were be been being do does did have has had having will would shall should
    could may might must gonna wanna going get gets got let"""
)
_ADVERBS = _words(
    """again all almost already also always away even ever here there just never now okay ok only
    quite really still together too very well um uh oh yeah apart forward forwards backward
    backwards upward upwards downward downwards first today"""
)

FUNCTION_WORDS = (
    DETERMINERS | DEMONSTRATIVES | PREPOSITIONS | PRONOUNS | _LINKS | _AUXILIARIES | _ADVERBS
)

# Nouns that measure or refer, and name nothing.
EMPTY_NOUNS = _words(
    """bit lot lots little couple kind sort type thing things stuff way ways time times course fact
    example rest end same more most much many few less video channel next last whole"""
)

# Verbs of handiwork and of captions, by which rules know a verb without a tagger.
ACTIONS = _words(
    """add apply attach bake beat begin blend boil bring brush build carry catch check chop clean
    close combine connect continue cook cover cut dip drain draw drill drink drive drop dry eat
    fill finish flip fold fry get give glue grab grate heat hit hold insert install keep kick knead
    lay leave lift line look make mash measure melt mix move open paint peel pick place plant play
    pour prepare press pull push put read remove reserve ride rinse roll rub run sand scoop screw
    season serve set sew shake show sing sit slice slide spray spread sprinkle squeeze stand start
    stir take talk throw tie tighten top transfer trim turn use walk wash watch wear whisk wipe
    wrap write"""
)
PEOPLE = _words(
    "man men woman women boy boys girl girls child children kid kids person people guy lady chef"
)
