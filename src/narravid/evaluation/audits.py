"""The papers' manual checks: taking raters' verdicts on a sample, and what they add up to."""

from collections import Counter
from dataclasses import dataclass

from narravid.configuration import refuse_unknown
from narravid.corpus.labels import Audit, AuditKind, Label, LabelStore, Subject, rater_named
from narravid.errors import UsageError
from narravid.evaluation import votes

TIED = "tied"


@dataclass(frozen=True)
class Check:
    """`published` has each verdict, the good one first, with its share in the paper's audit."""

    paper: str
    published: dict[str, float]
    # The filter that a threshold is for.
    setting: str


CHECKS: dict[AuditKind, Check] = {
    "visibility": Check("HowTo100M", {"visible": 51, "not_visible": 49}, "min_visibility"),
    "triplets": Check(
        "Just Ask", {"right": 30, "malformed": 31, "unrelated": 39}, "min_answer_visibility"
    ),
}


@dataclass(frozen=True)
class Findings:
    """Shares are of the judged items' majorities. A tie is not good, and has its own share."""

    judged: int
    raters: dict[str, int]
    shares: dict[str, votes.Share]
    agreement: votes.Agreement | None
    cuts: list[votes.Cut]
    # The lowest threshold that reaches the wanted precision, and the good share of what it keeps.
    cut: votes.Cut | None
    kept_share: votes.Share | None


def judge(store: LabelStore, audit: Audit, position: int, rater: str, verdict: str) -> None:
    refuse_unknown("verdict", [verdict], CHECKS[audit.kind].published)
    if not 0 <= position < len(audit.scores):
        raise UsageError(f"the audit's items are 0 to {len(audit.scores) - 1}, not {position}")
    store.put(Label(audit.kind, list(audit.scores)[position], rater_named(rater), verdict))


def verdicts_on(store: LabelStore, audit: Audit) -> dict[Subject, dict[str, str]]:
    """Each item of the sample, in order, with its verdicts by rater."""
    verdicts: dict[Subject, dict[str, str]] = {subject: {} for subject in audit.scores}
    for label in store.labels(audit.kind):
        if label.subject in verdicts:
            verdicts[label.subject][label.rater] = label.value
    return verdicts


def findings(store: LabelStore, audit: Audit, *, precision: float = 80) -> Findings:
    judged = {subject: own for subject, own in verdicts_on(store, audit).items() if own}
    ballots = {subject: list(own.values()) for subject, own in judged.items()}
    outcomes = {subject: votes.majority(own) or TIED for subject, own in ballots.items()}
    good, *others = CHECKS[audit.kind].published

    def share(verdict: str, subjects: list[Subject]) -> votes.Share:
        holds = [outcomes[subject] == verdict for subject in subjects]
        return votes.share([subject.video_id for subject in subjects], holds)

    scores = {s: score for s in judged if (score := audit.scores[s]) is not None}
    cuts = votes.cuts(list(scores.values()), [outcomes[subject] == good for subject in scores])
    cut = votes.lowest_cut(cuts, precision)
    shown = [good, *others, *({TIED} & set(outcomes.values()))] if judged else []
    return Findings(
        judged=len(judged),
        raters=dict(Counter(rater for own in judged.values() for rater in own).most_common()),
        shares={verdict: share(verdict, list(judged)) for verdict in shown},
        agreement=votes.agreement(list(ballots.values())),
        cuts=cuts,
        cut=cut,
        kept_share=share(good, [s for s in scores if scores[s] >= cut.threshold]) if cut else None,
    )
