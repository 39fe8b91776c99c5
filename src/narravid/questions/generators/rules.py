"""A baseline after Heilman and Smith: take the answer's clause, cut the answer out, and invert.

There is no parser. A clause that fits no rule yields no question.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from narravid.models.reader import Reader
from narravid.questions import english
from narravid.questions.answers import Answer, choose_answers, is_content
from narravid.questions.generators import Draft, drafts_for

# Raised whenever the rules come to ask other questions, so that a build writes its triplets anew.
EDITION = 3

_ARTICLES = english.DETERMINERS | english.DEMONSTRATIVES
_FINITE = frozenset({"is", "are", "was", "were", "can", "will", "should", "must"})
_SECOND_PERSON = {"my": "your", "our": "your"}
_CLAUSE_BREAK = re.compile(
    r"[,;:.!?](?!\w)|\s[-–—]+\s|\b(?:and(?! a half)|but|or|so|then|because|until|while|when|once"
    r"|if|as|before|after|which|who|where)\b(?!-)",
    re.I,
)
# Whatever a narrator says before the verb of an instruction, as in "now we're just going to".
_LEAD_IN = re.compile(
    r"^(?:(?:(?:i|we|you)(?:['’](?:m|re|ll))?|am|are|will|can|should|let['’]s|gonna|wanna"
    r"|(?:going|want|need|like|have) to|now|next|first|just|also|please|okay|(?!apply)\w+ly) )+",
    re.I,
)
_DURATION = re.compile(r"\b(second|minute|hour|day|week)s?$", re.I)
# How captions begin, as in "two young men are playing" and "a woman singing".
_SCENE = re.compile(
    r"(?:there (?:is|are) )?(?P<subject>(?:(?P<count>two|three|four|five) )?(?:\w+ ){0,3}?"
    r"(?P<noun>\w+)) (?:(?P<be>is|are) )?"
    r"(?P<action>(?!\w*thing\b|being\b|(?:going|trying) to\b)\w*[aeiouy]\w*ing)\b",
    re.I,
)
_SEVERAL = re.compile(r"men|women|children|people|\w+s", re.I)


@dataclass(frozen=True)
class RuleGenerator:
    reader: Reader
    per_sentence: int

    def draft(self, sentences: Sequence[str]) -> list[list[Draft]]:
        answers = choose_answers(sentences, self.reader, limit=self.per_sentence)
        drafts = drafts_for(answers, lambda flat: ([q] if (q := ask(a)) else [] for a in flat))
        return [
            _apart([*about_scene(sentence), *own])[: self.per_sentence]
            for sentence, own in zip(sentences, drafts, strict=True)
        ]


def about_scene(sentence: str) -> Iterator[Draft]:
    """Who acts, what they do, to what, and how many they are. No determiner marks these answers."""
    if not (scene := _SCENE.match(sentence)):
        return
    subject, noun, action = scene["subject"].lower(), scene["noun"].lower(), scene["action"]
    is_plain = set(subject.split()) & english.FUNCTION_WORDS <= _ARTICLES | {"someone"}
    if not is_plain or noun in _ARTICLES or not (scene["be"] or noun in english.PEOPLE):
        return
    be = scene["be"] or ("are" if _SEVERAL.fullmatch(noun) else "is")
    rest = _CLAUSE_BREAK.split(sentence[scene.end() :])[0].split()

    def draft(span: tuple[int, int], *words: str) -> Draft:
        return Draft(Answer(sentence, *span), [" ".join(words) + "?"])

    if noun != "someone":
        yield draft(scene.span("noun"), _question_word(noun), "is", action, *rest)
    if action != "doing":
        yield draft(scene.span("action"), "What", be, subject, "doing")
    first = int(bool(rest) and rest[0].lower() in _ARTICLES)
    thing = list(takewhile(is_content, rest[first:]))
    after = rest[first + len(thing) :]
    if 1 <= len(thing) <= 2 and (not after or _can_follow_a_phrase(after[0].lower())):
        start = sentence.index(thing[0], scene.end())
        end = sentence.index(thing[-1], start) + len(thing[-1])
        yield draft((start, end), _question_word(thing[-1]), be, subject, action, *after)
    if scene["count"]:
        yield draft(scene.span("count"), "How many", noun, be, action, *rest)


def _apart(drafts: list[Draft]) -> list[Draft]:
    """Without those whose answer overlaps an earlier one's."""
    return [
        draft
        for number, draft in enumerate(drafts)
        if not any(
            other.start < draft.answer.end and draft.answer.start < other.end
            for other, _ in drafts[:number]
        )
    ]


def ask(answer: Answer) -> str | None:
    before = _CLAUSE_BREAK.split(answer.sentence[: answer.start])[-1].split()
    after = _CLAUSE_BREAK.split(answer.sentence[answer.end :])[0].split()
    while before and before[-1].lower() in _ARTICLES:
        before.pop()
    if not before:
        clause = after if after and _is_finite(after[0]) else None
    elif after and not _can_follow_a_phrase(after[0].lower()):
        clause = None
    else:
        inverted = _as_instruction(before) or _as_statement(before)
        clause = inverted and inverted + after
    if not clause:
        return None
    words = [_SECOND_PERSON.get(word, word) for word in clause]
    return " ".join([_question_word(answer.text), *words]).removesuffix(" for about") + "?"


def _can_follow_a_phrase(word: str) -> bool:
    """An answer is only part of its phrase in "a cup | of flour" and "the egg | mixture"."""
    if word in english.FUNCTION_WORDS:
        return word != "of" and word not in _ARTICLES
    return word.endswith(("ing", "ly"))


def _question_word(answer: str) -> str:
    if _DURATION.search(answer):
        return "How long"
    return "Who" if answer.lower().split()[-1] in english.PEOPLE else "What"


def _as_instruction(words: list[str]) -> list[str] | None:
    """From "now pour the water into" to "do you pour the water into"."""
    verb, *rest = _LEAD_IN.sub("", " ".join(words) + " ").split() or [""]
    return ["do you", verb.lower(), *rest] if verb.lower() in english.ACTIONS else None


def _as_statement(words: list[str]) -> list[str] | None:
    """From "a man rides" to "does a man ride", or "they're on" to "are they on"."""
    words = re.sub(r"['’]re\b", " are", " ".join(words)).split()
    if words[0].lower() not in _ARTICLES | {"he", "she", "it", "they", "someone"}:
        return None
    words[0] = words[0].lower()
    # The word after an article is a noun, even if it could be a verb.
    for at in range(2 if words[0] in _ARTICLES else 1, len(words)):
        subject, verb, rest = words[:at], words[at], words[at + 1 :]
        if verb in _FINITE:
            return [verb, *subject, *rest]
        if base := _base_form(verb):
            return ["does", *subject, base, *rest]
    return None


def _is_finite(word: str) -> bool:
    return word in _FINITE or bool(_base_form(word))


def _base_form(word: str) -> str | None:
    """The action that a word such as "rides", "washes" or "fries" is a form of."""
    endings = {"s": "", "es": "", "ies": "y"}
    stems = (word.removesuffix(old) + new for old, new in endings.items() if word.endswith(old))
    return next((stem for stem in stems if stem in english.ACTIONS), None)
