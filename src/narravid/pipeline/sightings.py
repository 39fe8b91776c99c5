"""The stages that look for clips and answers in the picture."""

from collections.abc import Iterator

from narravid.curation.visibility import Footage
from narravid.curation.yardsticks import Yardsticks
from narravid.ledger import CLIPS, TRIPLETS, visibility_of
from narravid.models.checkpoints import Checkpoint
from narravid.models.encoder import text_encoder
from narravid.models.hardware import Hardware
from narravid.records import Clip, Sighting, Stream, Triplet
from narravid.runner.stage import Job
from narravid.workers import loaded_once


def sight_clips(job: Job, *, stream: Stream, hardware: Hardware) -> Iterator[Sighting]:
    """One sighting for each clip, in order."""
    clips: list[Clip] = job.inputs[CLIPS]
    # The reference texts are English, and would make any other language look like chatter.
    if clips and clips[0].language == "en" and (footage := _footage(job, stream, hardware)):
        return footage.sight_sentences(clips)
    return (Sighting(None, clip.start, clip.end) for clip in clips)


def sight_answers(job: Job, *, stream: Stream, hardware: Hardware) -> Iterator[Sighting]:
    """One sighting for each triplet, in order."""
    triplets: list[Triplet] = job.inputs[TRIPLETS]
    if not (triplets and (footage := _footage(job, stream, hardware))):
        return (Sighting(None, triplet.start, triplet.end) for triplet in triplets)
    # An imported triplet that ends at 0 is about the whole video.
    sentences = [
        Clip(t.video_id, t.start, t.end or job.shape.duration, t.sentence or t.question, "en")
        for t in triplets
    ]
    seen = dict(zip(job.inputs[CLIPS], job.inputs[visibility_of(stream)], strict=True))
    # Where the clips are subtitle lines, the sentences have not been looked for yet.
    unseen = [sentence for sentence in dict.fromkeys(sentences) if sentence not in seen]
    seen.update(zip(unseen, footage.sight_sentences(unseen), strict=True))
    return footage.sight_answers([t.answer for t in triplets], [seen[s] for s in sentences])


def _footage(job: Job, stream: Stream, hardware: Hardware) -> Footage | None:
    if (rows := job.rows(stream)) is None:
        return None
    checkpoint = Checkpoint(stream.encoder, stream.revision)
    encode = text_encoder(checkpoint, hardware).encode
    return Footage(
        rows, stream.rows_per_second, job.shape.duration, _yardsticks(checkpoint, hardware), encode
    )


@loaded_once
def _yardsticks(checkpoint: Checkpoint, hardware: Hardware) -> Yardsticks:
    return Yardsticks(text_encoder(checkpoint, hardware).encode_once)
