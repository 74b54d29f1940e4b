"""One macroeconomic or market series for the early warning: an entry of `[warning.macro]`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from monitor.settings.base import ConfigPath
from monitor.settings.files import FileFormat

MacroSource = Literal["bls", "ecb", "fred", "yahoo", "file"]
SOURCES: tuple[MacroSource, ...] = ("bls", "ecb", "fred", "yahoo", "file")


class MacroSeries(FileFormat):
    bls: str | None = Field(None, pattern=r"^[A-Z0-9_#-]+$")
    ecb: str | None = Field(None, pattern=r"^\w+/[\w.@$-]+$")
    fred: str | None = Field(None, pattern=r"^\w+$")
    yahoo: str | None = Field(None, pattern=r"^[\w^][\w.^=&-]*$")
    file: ConfigPath | None = None
    lag_days: int | None = Field(None, ge=0, le=730)
    """Days from a value's date to its release. None takes a cautious lag from the frequency."""
    transform: Literal["level", "diff", "pct_change"] = "level"
    months: int = Field(1, ge=1, le=120)
    max_age_days: int | None = Field(None, ge=1, le=3650)
    """Days after its release that a value still counts. None follows the series' frequency."""
    title: str | None = None
    unit: str | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(getattr(self, source) is not None for source in SOURCES) != 1:
            raise ValueError(f"give exactly one of {', '.join(SOURCES)}")
        return self

    @property
    def source(self) -> MacroSource:
        return next(source for source in SOURCES if getattr(self, source) is not None)

    @property
    def code(self) -> str:
        """The provider's name for the series, or the file's path."""
        return str(getattr(self, self.source))
