"""Audits. A rater is shown no score and nobody else's verdict."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query

from narravid.corpus.labels import Audit, AuditKind, LabelStore, Subject, rater_named
from narravid.evaluation import audits
from narravid.evaluation.audit_samples import draw_audit
from narravid.web.routes.shapes import Body, Page, Paging
from narravid.web.site import TheSite

router = APIRouter(prefix="/audits", tags=["audits"])


class Sampling(Body):
    kind: AuditKind
    size: int = 100
    seed: int = 0
    kept_only: bool = False


class Verdict(Body):
    rater: str
    verdict: str


@dataclass(frozen=True)
class Summary:
    id: int
    kind: AuditKind
    size: int
    seed: int
    kept_only: bool
    judged: int
    raters: list[str]
    check: audits.Check


@dataclass(frozen=True)
class Item:
    subject: Subject
    verdict: str | None


def _store(site: TheSite) -> LabelStore:
    return LabelStore(site.corpus.folder)


Store = Annotated[LabelStore, Depends(_store)]


def _audit(store: Store, id: int) -> Audit:
    if id not in store.audit_ids():
        raise HTTPException(404, f"the corpus has no audit {id}")
    return store.audit(id)


TheAudit = Annotated[Audit, Depends(_audit)]


@router.get("")
def all_audits(store: Store, window: Paging) -> Page[Summary]:
    """The latest comes first."""
    ids = window.of(store.audit_ids())
    return Page([summary(store, store.audit(id)) for id in ids.items], ids.offset, ids.total)


@router.post("")
def draw(site: TheSite, body: Sampling) -> Summary:
    """Draw a sample. One that was drawn before gives the same audit."""
    with site.corpus.open() as corpus:
        return summary(corpus.labels, draw_audit(corpus, **body.model_dump()))


@router.get("/{id}")
def summary(store: Store, audit: TheAudit) -> Summary:
    """What was drawn, and how far the raters are."""
    judged = [own for own in audits.verdicts_on(store, audit).values() if own]
    return Summary(
        id=audit.id,
        kind=audit.kind,
        size=len(audit.scores),
        seed=audit.seed,
        kept_only=audit.kept_only,
        judged=len(judged),
        raters=sorted({rater for own in judged for rater in own}),
        check=audits.CHECKS[audit.kind],
    )


@router.get("/{id}/items")
def items(store: Store, audit: TheAudit, window: Paging, rater: str) -> Page[Item]:
    """The sample in order, with this rater's own verdicts."""
    verdicts, name = audits.verdicts_on(store, audit), rater_named(rater)
    return window.of([Item(subject, own.get(name)) for subject, own in verdicts.items()])


@router.put("/{id}/items/{position}", status_code=204)
def judge(store: Store, audit: TheAudit, position: int, body: Verdict) -> None:
    """Give or change a verdict."""
    audits.judge(store, audit, position, body.rater, body.verdict)


@router.get("/{id}/findings")
def findings(
    store: Store, audit: TheAudit, precision: Annotated[float, Query(gt=0, le=100)] = 80
) -> audits.Findings:
    """Shares, agreement, and the lowest threshold that reaches a precision, in percent."""
    return audits.findings(store, audit, precision=precision)
