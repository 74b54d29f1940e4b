"""Run every benchmark, or those named: `python -m benchmarks [NAME ...]`."""

import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parent


def main() -> None:
    data = Path(os.environ.get("MONITOR_TEST_DATA", HERE.parents[1] / "shared" / "data")).absolute()
    if not data.is_dir():
        sys.exit(f"No real data at {data}: set MONITOR_TEST_DATA.")
    known = [found.name for found in pkgutil.iter_modules([str(HERE)]) if found.name[0] != "_"]
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"No benchmark named {', '.join(unknown)}. Choose from: {', '.join(known)}.")
    for name in sys.argv[1:] or known:
        print(f"\n{name}")
        for work, figure in import_module(f"benchmarks.{name}").run(data):
            print(f"  {work:<72} {figure}", flush=True)


if __name__ == "__main__":
    main()
