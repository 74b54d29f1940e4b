"""The standard risk measures that stand beside SNRI: `[systems.NAME.crosschecks]`."""

from typing import Any, Literal, NamedTuple, Self, get_args

from pydantic import Field, model_validator

from monitor.settings.base import ConfigPath, Settings
from monitor.settings.files import FileFormat

Check = Literal["connectedness", "delta_covar", "mes", "absorption_ratio", "turbulence", "srisk"]
Decomposition = Literal["generalised", "cholesky"]


class Measure(NamedTuple):
    """A stored value. For the whole system, higher always means more stress."""

    check: Check
    title: str
    unit: str
    per_system: bool
    per_member: bool


MEASURES: dict[str, Measure] = {
    "connectedness": Measure("connectedness", "Total connectedness", "%", True, False),
    "connectedness_to": Measure("connectedness", "Connectedness to others", "%", False, True),
    "connectedness_from": Measure("connectedness", "Connectedness from others", "%", False, True),
    "connectedness_net": Measure("connectedness", "Net connectedness", "%", False, True),
    "delta_covar": Measure("delta_covar", "Delta-CoVaR", "%", True, True),
    "mes": Measure("mes", "Marginal expected shortfall", "%", True, True),
    "absorption_ratio": Measure("absorption_ratio", "Absorption ratio", "", True, False),
    "turbulence": Measure("turbulence", "Turbulence", "", True, False),
    "srisk": Measure("srisk", "SRISK", "", True, True),
}


class DataFile(FileFormat):
    """A path, or a table with `file` and whatever the reader must be told about it."""

    file: ConfigPath

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str) else data


class CrosscheckSettings(Settings):
    measures: tuple[Check, ...] = get_args(Check)
    window: int = Field(250, ge=60, le=650)
    market: str | None = None
    market_file: DataFile | None = None
    var_lags: int = Field(2, ge=1, le=10)
    horizon: int = Field(10, ge=1, le=100)
    decomposition: Decomposition = "generalised"
    tail: float = Field(0.05, gt=0, lt=0.5)
    absorption_share: float = Field(0.2, gt=0, lt=1)
    market_value: DataFile | None = None
    liabilities: DataFile | None = None
    liabilities_lag_days: int = Field(90, ge=0, le=730)
    capital_ratio: float = Field(0.08, gt=0, lt=1)
    market_fall: float = Field(0.4, gt=0, lt=1)

    @property
    def active(self) -> tuple[Check, ...]:
        """The checks to compute. By default SRISK is among them only when its files are given."""
        return tuple(
            check
            for check in get_args(Check)
            if check in self.measures and (check != "srisk" or self.liabilities is not None)
        )

    @model_validator(mode="after")
    def _inputs_are_complete(self) -> Self:
        if self.market is not None and self.market_file is not None:
            raise ValueError("give market (a member's name) or market_file, not both")
        files = (self.market_value, self.liabilities)
        asked = "srisk" in self.measures and self.measures != get_args(Check)
        if (asked or any(files)) and not all(files):
            raise ValueError("SRISK needs two files: set both market_value and liabilities")
        return self
