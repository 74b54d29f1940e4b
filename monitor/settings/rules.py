"""When an alert fires and resolves: `[rules.NAME]` and `[alerts]`."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from monitor.settings.base import Settings, Severity, suggestion
from monitor.settings.crosschecks import MEASURES
from monitor.settings.warning import GRAPH_MEASURES

INDEX_MEASURES = ("snri", "level", "ratio", "percentile", "link_strength", "members")
SERIES_MEASURES = ("evar", "teres", "sfi", "shi", "log_return", "volatility", "shock")
NETWORK_MEASURES = tuple(
    f"{window}.{measure}" for window in ("daily", "monthly") for measure in GRAPH_MEASURES
)
SCORE_MEASURES = ("probability", "warning_margin")
"""The margin is a month-end probability less its model's alert threshold."""
SYSTEM_MEASURES = (
    *INDEX_MEASURES,
    *NETWORK_MEASURES,
    *(name for name, measure in MEASURES.items() if measure.per_system),
    *SCORE_MEASURES,
)
MEMBER_MEASURES = (
    *SERIES_MEASURES,
    *(name for name, measure in MEASURES.items() if measure.per_member),
)

DEFAULT_RULES: dict[str, dict[str, Any]] = {
    "snri_spike": {"measure": "ratio", "above": 1.5, "critical": 2, "clear": 1.25, "clear_days": 5},
    "snri_high": {"measure": "percentile", "median_days": 20, "above": 90, "clear": 80},
    "member_shock": {"measure": "shock", "above": 1, "every_day": True},
    "early_warning": {"measure": "warning_margin", "above": 0},
}

FAILURE_RULES = ("stage_failed", "source_failed", "model_failed")
"""While one of these fires, a cycle counts as failed."""
BUILT_IN_RULES = (
    *FAILURE_RULES,
    "channel_failed",
    "stale_data",
    "suspect_price",
    "data_quality",
    "outsider_shock",
    "model_inputs",
    "model_drift",
    "model_candidate",
)


class Rule(Settings):
    measure: str
    members: bool | tuple[str, ...] = False
    """Watch each member, or the named ones, instead of the whole system."""
    compare: Literal["level", "ratio", "percentile"] = "level"
    median_days: int = Field(1, ge=1, le=1000)
    above: float | None = None
    below: float | None = None
    critical: float | None = None
    clear: float | None = None
    confirm_days: int = Field(1, ge=1, le=1000)
    clear_days: int = Field(1, ge=1, le=1000)
    escalate_days: int | None = Field(None, ge=1, le=1000)
    every_day: bool = False
    severity: Severity = "warning"
    remind_days: int | None = Field(None, ge=1)
    systems: tuple[str, ...] | None = None
    enabled: bool = True

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        known = MEMBER_MEASURES if self.members else (*SYSTEM_MEASURES, *MEMBER_MEASURES)
        if self.measure not in known:
            whose = "members have" if self.members else "there is"
            hint = suggestion(self.measure, list(dict.fromkeys(known)))
            raise ValueError(f"{whose} no measure '{self.measure}'. {hint}")
        if (self.above is None) == (self.below is None):
            raise ValueError("give exactly one threshold: above or below")
        beyond, within = ("above", "below") if self.sign > 0 else ("below", "above")
        if self.critical is not None and self.sign * (self.critical - self.threshold) < 0:
            raise ValueError(f"critical ({self.critical:g}) must be {beyond} {self.threshold:g}")
        if self.clear is not None and self.sign * (self.clear - self.threshold) > 0:
            raise ValueError(f"clear ({self.clear:g}) must be at or {within} {self.threshold:g}")
        return self

    @property
    def sign(self) -> int:
        """1 if high values fire the rule, -1 if low ones do."""
        return 1 if self.above is not None else -1

    @property
    def threshold(self) -> float:
        return self.above if self.above is not None else self.below or 0.0

    @property
    def scored(self) -> bool:
        """Whether it watches the early-warning model rather than the readings."""
        return self.measure in SCORE_MEASURES

    @property
    def per_member(self) -> bool:
        return bool(self.members) or self.measure not in SYSTEM_MEASURES


class AlertSettings(Settings):
    allow_unrouted: bool = False
    remind_days: int = Field(7, ge=1)
    """For the built-in alerts about the monitor itself."""
