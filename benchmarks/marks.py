"""Shots with a director's marks, against the same shots without."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from .timing import SHOTS, Row, seconds_for

CASES = {
    "late_mark": "An Arrive Frame among towers",
    "three_marks": "Three Arrive Frames in a row",
    "in_frame": "A camera's view",
    "logo": "A formation",
    "looped_flock": "A loop",
}


def _without_marks(data: dict[str, Any]) -> dict[str, Any]:
    return data | {
        "loop": False,
        "formations": [],
        "goals": [goal | {"arrive_frame": None} for goal in data.get("goals", [])],
        "volumes": [volume for volume in data.get("volumes", []) if volume["shape"] != "camera"],
    }


def run() -> Iterator[Row]:
    for name, about in CASES.items():
        data = json.loads((SHOTS / f"{name}.json").read_text())
        # Nobody vanishes, so that as many are in the air in both.
        data["goals"] = [goal | {"on_arrival": "next"} for goal in data.get("goals", [])]
        marked, plain = np.min([(seconds_for(data), seconds_for(_without_marks(data))) for _ in range(3)], axis=0)
        yield f"{about} (`{name}`)", f"{marked / plain:.1f}× ({marked:.1f} s; {plain:.1f} s)", "3×"
