"""Where fits run: `[compute]`. No choice here changes a result."""

from pydantic import Field

from monitor.settings.base import Settings


class Compute(Settings):
    threads: int | None = Field(None, ge=1, le=1024)
    dask: str | None = None

    @property
    def n_jobs(self) -> int:
        return self.threads or -1
