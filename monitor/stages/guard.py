"""Keep one stage's failure from stopping the others, and from passing in silence."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from monitor.alerts.ledger import Condition
from monitor.errors import MonitorError
from monitor.stages.context import Context

logger = logging.getLogger(__name__)


@contextmanager
def guarded(context: Context, stage: str, system: str = "") -> Iterator[None]:
    """A failure fires `stage_failed`, and the next success resolves it."""
    conditions = []
    try:
        yield
    except Exception as error:
        expected = isinstance(error, MonitorError | sqlite3.OperationalError | OSError)
        cause = str(error) if expected else f"{type(error).__name__}: {error}"
        where = f"{context.config.title(system)}: the" if system else "The"
        headline = f"{where} {stage} stage failed"
        logger.error("%s: %s", headline, cause, exc_info=not expected)
        conditions.append(Condition(headline, cause[:1000], system, stage, "critical"))
    context.report("stage_failed", conditions, system=system, subject=stage)
