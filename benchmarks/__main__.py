"""python -m benchmarks [NAME...] prints Markdown tables. Each runs in a process of its own, for true memory figures."""

import importlib
import subprocess
import sys

NAMES = [
    "waits",
    "solver",
    "led",
    "scale",
    "obstacles",
    "forest",
    "marks",
    "street",
    "bake",
    "followers",
    "export",
    "preview",
    "retakes",
    "notes",
    "tuning",
]

if len(sys.argv) == 2:
    rows = list(importlib.import_module(f"benchmarks.{sys.argv[1]}").run())
    print(f"\n| {sys.argv[1].title()} | Measured | Bound |\n|---|---|---|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
else:
    for name in sys.argv[1:] or NAMES:
        subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
