"""What every stage of a cycle is given."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime

from sqlite_utils import Database

from monitor.alerts.ledger import Condition, Ledger
from monitor.config import Config
from monitor.indices.panel import Panel
from monitor.progress import Progress, no_progress
from monitor.store.database import transaction


@dataclass(frozen=True)
class Context:
    config: Config
    db: Database
    now: datetime
    """The clock, with its time zone."""
    through: date
    """The last date that this cycle may see."""
    run_id: int
    progress: Progress = no_progress
    panels: dict[str, Panel] = field(default_factory=dict)
    """Each system's cleaned prices, left by the price stage for the stages after it."""

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.db, self.config, self.now, self.through, self.run_id)

    def report(
        self,
        rule: str,
        conditions: Iterable[Condition],
        *,
        system: str | None = None,
        subject: str | None = None,
        announce_end: bool = True,
    ) -> None:
        """Say which of a built-in rule's conditions hold now; the rest, within the filters, end."""
        with transaction(self.db):
            self.ledger.set_conditions(
                rule, conditions, system=system, subject=subject, announce_end=announce_end
            )
