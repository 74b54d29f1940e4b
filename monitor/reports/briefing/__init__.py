"""The briefing: what most users ever see."""
