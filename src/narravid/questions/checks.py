"""Why a question is no use, judged from its text."""

import re

_NEEDS_TRANSCRIPT = re.compile(
    r"\b(passage|paragraph|sentence|context|text|article|excerpt|speaker|narrator|author|writer"
    r"|mentioned|according to|(of|in) the following|(of|in) the above|the (correct |best )?answer"
    r"|question|title|main idea)\b",
    re.I,
)


def fault_of(question: str, answer: str) -> str | None:
    if not question.endswith("?") or len(question.split()) < 3 or "_" in question:
        return "not_a_question"
    if re.search(rf"(?<!\w){re.escape(answer.removesuffix('s'))}s?(?!\w)", question, re.I):
        return "gives_answer_away"
    if _NEEDS_TRANSCRIPT.search(question):
        return "needs_transcript"
    return None
