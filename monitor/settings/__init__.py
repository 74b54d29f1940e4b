"""The sections of config.toml. Modules here import nothing heavier than pydantic."""
