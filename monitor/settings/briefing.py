"""How briefings look: `[briefing]`."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from monitor.settings.base import ConfigPath, Settings

LOGO_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".svg": "image/svg+xml",
}


class BriefingSettings(Settings):
    institution: str | None = Field(None, max_length=120)
    logo: ConfigPath | None = None
    confidentiality: str | None = Field(None, max_length=80)
    paper: Literal["A4", "Letter"] = "A4"
    templates: ConfigPath | None = None
    """A folder whose files replace the shipped templates of the same name."""

    @field_validator("paper", mode="before")
    @classmethod
    def _in_any_case(cls, paper: object) -> object:
        return paper.capitalize() if isinstance(paper, str) else paper

    @field_validator("logo")
    @classmethod
    def _is_an_image(cls, logo: Path | None) -> Path | None:
        if logo is not None and logo.suffix.lower() not in LOGO_TYPES:
            raise ValueError(f"{logo.name} must be one of {', '.join(LOGO_TYPES)}")
        return logo
