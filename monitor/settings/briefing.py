"""How briefings look: `[briefing]`."""

from monitor.settings.base import Settings


class BriefingSettings(Settings):
    institution: str | None = None
