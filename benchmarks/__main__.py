"""`python -m benchmarks [NAME…]` runs every benchmark, or those named, and prints a Markdown table."""

import importlib
import pkgutil
import sys

import benchmarks
from benchmarks.measuring import Cost, Figure


def cost_text(cost: Cost | None) -> str:
    if cost is None:
        return ""
    time = f"{cost.seconds * 1000:.3g} ms" if cost.seconds < 0.9995 else f"{cost.seconds:.1f} s"
    return f"{time}, {cost.megabytes:.0f} MB" if cost.megabytes else time


def row(figure: Figure) -> str:
    ratio = f"{figure.ours.seconds / figure.theirs.seconds:.2f}" if figure.theirs else ""
    cells = [figure.feature, figure.interface, figure.input, cost_text(figure.ours), figure.peer]
    return f"| {' | '.join([*cells, cost_text(figure.theirs), ratio, figure.note])} |"


def main(names: list[str]) -> None:
    found = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if not module.name.startswith("_")]
    print("| Feature | Interface | Input | Ours | Peer | Theirs | Ratio | Note |\n" + "|---" * 8 + "|")
    for name in names or found:
        measure = getattr(importlib.import_module(f"benchmarks.{name}"), "measure", None)
        for figure in measure() if measure else ():
            print(row(figure), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
