"""What captions show but nobody says: sound descriptions, speaker labels, control characters."""

import re
from collections import Counter
from collections.abc import Container, Iterable

from narravid.narration.subtitles.captions import ERASED
from narravid.plain_text import INVISIBLE

_MUSIC_NOTES = re.compile(r"[♩♪♫♬🎵🎶]")

# Brackets that touch a name or follow "=" are code: a[0], f(x), x = [a, b].
_ENCLOSED = re.compile(
    r"""(?<![A-Za-z0-9_\])])(?<!=[ ])(?:
          (?:\[[^][]{1,200}+\])++ (?!\()
        | \([^()]{1,200}+\) | （[^（）]{1,200}+）
        | \*(?!\s)[^*\n]{1,60}+(?<!\s)\* | [♪♫][^♪♫]{1,60}+[♪♫]
    ):?""",
    re.VERBOSE,
)
_CODE_OR_KEY = re.compile(
    r"""\[(?: [^a-z*♪♫_\x80-\U0010ffff]* | \W*[a-z](?:\W+[a-z0-9])*\W* | .*[=<>"+].*
            | enter | return | esc | tab | ctrl | shift | alt | delete )\]""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_SOUND = re.compile(
    r"""\b(?: music | applause | laughter | silence | inaudible | indistinct(?:ly)? | crosstalk
            | unintelligible | foreign\slanguage | throat | noises? | sfx
            | (?: laugh | chuckl | giggl | sigh | gasp | groan | grunt | cough | sneez | sniff
                | sniffl | snort | scoff | sobb? | scream | shout | whisper | mumbl | cheer | clapp?
                | exhal | inhal | humm? | whistl | sizzl | beep | buzz | whirr? | clatter | chatter
                | rustl | bark | chirp | ring(?=ing|s) | sing | slamm? | creak | ding | chim | knock
              )(?:e|e?s|ing)?
        )\b""",
    re.IGNORECASE | re.VERBOSE,
)
# Descriptions have no "I" or "you", no amounts, and do not open as an aside does.
_SPEECH = re.compile(
    r"""[\d?!] | \b(?:i|you|your|we|my|our|it|is|are|was|not|optional|please|too)\b
        | ^\W*(?:the|or|and|but|so|if|about|like|as|for|with|to|in|on|at|see|just|that|this|no)\b
    """,
    re.IGNORECASE | re.VERBOSE,
)

# ">>" and dashes mark a change of speaker; "x >> 2", "-5 degrees" and "-v" do not.
_TURN = re.compile(
    r"""(?: ^ | (?<=[.?!\0][ ]) ) [ \t\0]{0,8}+ (?: >>+ | [-‐–—](?![-\d.a-z>]) )
        | (?<=\s)>>+(?=[ ]?[A-Z][a-z'’ ])""",
    re.MULTILINE | re.VERBOSE,
)
_LABEL = re.compile(
    r"""(?: ^ | (?<=\0[ ]) ) [ \t\0]{0,8}+
        (?P<name> [^\W\d_][\w.'’-]{0,30}+ (?:[ ][\w#][\w.'’-]{0,30}+){0,2} )
        (?:[ ]?\([^()\n]{1,30}\))? [ \0]{0,40}+ :(?=\s|$)""",
    re.MULTILINE | re.VERBOSE,
)
_ROLE = re.compile(r"(?:speaker|narrator|host|interviewer|announcer|man|woman)[ _#\d]*", re.I)
_SIGNPOST = re.compile(
    r"""\b(?: step | tip | note | part | rule | number | option | example | question | answer
            | remember | warning | caution | important | careful | attention | hint | reminder
            | first | second | third | next | then | now | finally | last | lastly | also | again
            | ingredient | tool | result | problem | solution | bonus | optional | update | error
            | one | two | three | okay | ok | so | look | listen | this | is | are | you | following
        )s?\b""",
    re.IGNORECASE | re.VERBOSE,
)


def find_speakers(texts: Iterable[str]) -> set[str]:
    """Return the names that open lines again and again, as "Anna:" does in a conversation."""
    names = Counter(
        label["name"] for text in texts if ":" in text for label in _LABEL.finditer(text.strip())
    )
    return {
        name
        for name, count in names.items()
        if count > 1 and not any(word[0].islower() for word in name.split())
    }


def erase_unspoken(text: str, speakers: Container[str]) -> str:
    """Overwrite all that is not speech with `ERASED`, which keeps the text's length."""
    length = len(text)
    text = INVISIBLE.sub(_erase, text.lstrip())
    text = _ENCLOSED.sub(lambda match: _erase_if(match, _is_description(match)), text)
    text = _MUSIC_NOTES.sub(" ", text)
    text = _TURN.sub(_erase, text)
    if ":" in text:
        text = _LABEL.sub(lambda match: _erase_if(match, _is_speaker(match, speakers)), text)
    return text.rjust(length)


def _erase(match: re.Match[str]) -> str:
    return ERASED * len(match[0])


def _erase_if(match: re.Match[str], is_unspoken: bool) -> str:
    return _erase(match) if is_unspoken else match[0]


def _is_description(match: re.Match[str]) -> bool:
    enclosed = match[0].removesuffix(":")
    if enclosed.startswith("["):
        # In "Press [Save] and wait", the brackets hold a button's name.
        is_button = enclosed[1].isupper() and not enclosed.isupper() and not _SOUND.search(enclosed)
        return not (_CODE_OR_KEY.fullmatch(enclosed) or (is_button and _is_mid_sentence(match)))
    length = len(enclosed[1:-1].split())
    if length > 6 or _SPEECH.search(enclosed):
        return False
    if _SOUND.search(enclosed):
        return True
    is_short_phrase = length <= 4 and enclosed[0] in "(（" and len(enclosed) > 3
    return is_short_phrase and _stands_outside_sentences(match)


def _is_mid_sentence(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 2) : match.start()]
    return before[:1].islower() and match.end() < len(match.string.rstrip())


def _stands_outside_sentences(match: re.Match[str]) -> bool:
    """Whether this opens the caption or a turn, and no sentence runs on from it."""
    before = match.string[max(0, match.start() - 4) : match.start()].rstrip()
    after = match.string[match.end() : match.end() + 4].lstrip()[:1]
    opens = not before or before.endswith(("-", ">>", ":", ")", "]"))
    return opens and not after.islower() and after not in (",", ".")


def _is_speaker(label: re.Match[str], speakers: Container[str]) -> bool:
    name = label["name"]
    names_an_amount = label.string[label.end() : label.end() + 4].lstrip()[:1].isdigit()
    if _SIGNPOST.search(name) or (names_an_amount and not _ROLE.fullmatch(name)):
        return False
    follows_turn = ERASED in label.string[max(0, label.start("name") - 2) : label.start("name")]
    if name in speakers or _ROLE.fullmatch(name) or (follows_turn and name.istitle()):
        return True
    # Capitals mark a name, but say little where the whole caption is in capitals.
    return name.isupper() and (follows_turn or " " not in name or not label.string.isupper())
