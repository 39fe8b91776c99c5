"""How far each stage is from the rate at which this machine multiplies int8 matrices.

Only the multiply-adds that the default models cannot do without are counted. So decoding, loading,
padding and retries all show as distance.
"""

import math
import time

import numpy as np


def layer(width, tokens):
    """Multiply-adds of one transformer layer on a whole sequence."""
    return tokens * (12 * width**2 + 2 * tokens * width)


FRAME = 12 * layer(768, 196)
TEXT = 12 * layer(768, 64)
# Whisper base: the encoder, and the decoder's keys and values of its output.
SPEECH_WINDOW = 6 * layer(512, 1500) + 6 * 1500 * 2 * 512**2
SPEECH_TOKEN = 6 * (14 * 512**2 + 2 * 1500 * 512) + 51_865 * 512
TOKENS_PER_WORD = 1.3
# Flan-T5 base has a gated feed-forward layer that is 2,048 wide.
PROMPT_TOKEN = 12 * (6 * 768**2 + 3 * 768 * 2048)
QUESTION_TOKEN = 12 * (6 * 768**2 + 3 * 768 * 2048) + 32_128 * 768


def best_rate(side=4096):
    """Multiply-adds a second, on all cores."""
    import torch

    left, right = torch.randint(-127, 127, (2, side, side), dtype=torch.int8)

    def seconds():
        started = time.perf_counter()
        torch._int_mm(left, right)
        return time.perf_counter() - started

    return side**3 / min(seconds() for _ in range(20))


def products(corpus, videos, prompt_tokens, question_tokens):
    """Multiply-adds by stage."""
    spoken = [video["id"] for video in videos if video["needs_speech"]]
    windows = sum(math.ceil(speech_seconds(corpus, id) / 30) for id in spoken)
    words = sum(len(clip.text.split()) for clip in corpus.clips(spoken))
    answers = {(t.video_id, t.answer) for t in corpus.triplets(with_rejected=True)}
    return {
        "features": FRAME * sum(len(np.unique(rows, axis=0)) for _, rows in corpus.all_features()),
        "speech": SPEECH_WINDOW * windows + SPEECH_TOKEN * TOKENS_PER_WORD * words,
        "generation": PROMPT_TOKEN * prompt_tokens + QUESTION_TOKEN * question_tokens,
        "visibility": TEXT * sum(clip.language == "en" for clip in corpus.clips()),
        "answers": TEXT * len(answers),
    }


def speech_seconds(corpus, video_id):
    return sum(clip.end - clip.start for clip in corpus.clips([video_id]))


def report(products, seconds):
    best = best_rate()
    print(
        f"\n| Stage | Seconds | G multiply-adds a second | Of {best / 1e9:.0f} |\n|---|---|---|---|"
    )
    for stage, count in products.items():
        rate = count / seconds[stage]
        print(f"| {stage} | {seconds[stage]:.1f} | {rate / 1e9:.0f} | {rate / best:.0%} |")
