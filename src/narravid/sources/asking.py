"""Asking a site once: its answers are kept in a journal."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from narravid.digests import digest
from narravid.download_settings import Recipe, SiteOptions
from narravid.errors import Cause, Problem
from narravid.meter import Meter
from narravid.sources.addresses import without_credentials
from narravid.sources.journal import Journal
from narravid.sources.searching import measure
from narravid.sources.visits import Visits


@dataclass
class Asker:
    """Asks a site for whatever the journal has no answer to. One block stops all asking."""

    journal: Journal
    recipe: Recipe
    site: SiteOptions
    shows_progress: bool
    block: Problem | None = None

    def answers(
        self, request: Callable[..., Any], addresses: Iterable[str], unit: str, variant: object
    ) -> dict[str, Any]:
        """Each address's answer as JSON holds it, or its `Problem`."""
        keys = {address: digest(without_credentials(address), variant) for address in addresses}
        answers = {address: self._recall(key) for address, key in keys.items()}
        unasked = [address for address, answer in answers.items() if answer is None]
        if self.block or not unasked:
            return answers | dict.fromkeys(unasked, self.block)
        meter = Meter(unit.title(), len(unasked), unit, is_shown=self.shows_progress)
        with meter, Visits(partial(request, self.recipe, self.site), self.site) as visits:
            for address, answer in answers.items():
                if isinstance(answer, list):
                    visits.trust(address)
            if request is measure and self.site.control:
                visits.trust_given_controls()
            for address, answer in visits.each((address, address) for address in unasked):
                answers[address] = answer
                if not isinstance(answer, Problem):
                    self.journal.put(keys[address], answer)
                elif answer.cause is Cause.BLOCKED:
                    self.block = answer
                elif not answer.cause.is_pending:
                    self.journal.put(keys[address], {"cause": answer.cause})
                meter.advance()
        return answers

    def _recall(self, key: str) -> Any:
        answer = self.journal.get(key)
        if isinstance(answer, dict):
            return None if self.recipe.retry_failed else Problem(Cause(answer["cause"]), "")
        return answer
