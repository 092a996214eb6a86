"""python -m benchmarks.field sets our starlings beside the figures measured in the field."""

import json
from pathlib import Path

import numpy as np

from flock_addon import parse_shot, simulate
from flock_addon.analysis.measures import series

from .outline import outline

SHOT = Path(__file__).parents[1] / "tests" / "shots" / "murmuration.json"
SEEDS = {2_000: 10, 5_000: 6, 20_000: 4}
PICTURES = [  # as below, for the measures of an `Outline`
    ("Solidity", "0.73 to 0.79", 0.7, 0.82),
    ("Contrast", "0.40 to 0.59", 0.4, 0.59),
    ("Change in a second", "0.26 to 0.41", 0.26, 0.41),
]
FIELD = [  # a measure, how the field gives it, and the range that we count as a match
    ("Nearest neighbour, m", lambda s: s.spacing, "0.68 to 1.51", 0.68, 1.51),
    ("Speed, m/s", lambda s: s.speed, "7 to 15", 7, 15),
    ("Polarisation", lambda s: s.group_polarisation, "0.96 ± 0.03", 0.93, 0.99),
    ("Middle axis ÷ thin axis", lambda s: s.width / s.thickness, "about 2.8", 1.8, 3.6),
    ("Long axis ÷ thin axis", lambda s: s.length / s.thickness, "about 5.6", 3.5, 7.6),
    ("Thin axis upright (cosine)", lambda s: s.levelness, "near 1", 0.8, 1),
    ("Correlation length ÷ size", lambda s: s.correlation_share, "about 0.35", 0.3, 0.4),
    ("Share in the largest group", lambda s: s.group_share, "one flock", 0.85, 1),
]


def medians(count: int, seed: int) -> list[float]:
    """Over the last two thirds of the shot, whose emitter and volume grow with the count."""
    data, growth = json.loads(SHOT.read_text()) | {"seed": seed}, (count / 2000) ** (1 / 3)
    emitter, volume = data["flocks"][0]["emitters"][0], data["volumes"][0]
    emitter |= {"count": count, "size": [side * growth for side in emitter["size"]]}
    volume |= {"size": [side * max(growth, 1) for side in volume["size"]]}
    shot = parse_shot(data)
    flight = simulate(shot)
    found = series(shot, flight, 0, np.arange(240, 719, 16))
    return [*outline(flight.positions[240::24]), *(float(np.nanmedian(measure(found))) for _, measure, *_ in FIELD)]


def main() -> None:
    takes = [np.array([medians(count, seed + 1) for seed in range(seeds)]) for count, seeds in SEEDS.items()]
    print("| Measure | Field | Counted as a match |", " | ".join(f"{count:,} birds" for count in SEEDS), "|")
    print("|---" * (3 + len(SEEDS)) + "|")
    for at, (name, *_, field, low, high) in enumerate([*PICTURES, *FIELD]):
        cells = []
        for values in (take[:, at].round(2) for take in takes):
            text = " to ".join(f"{end:.2f}" for end in np.unique([values.min(), values.max()]))
            misses = np.count_nonzero((values < low) | (values > high))
            cells.append(f"**{text}** ({misses} of {len(values)} miss)" if misses else text)
        print(f"| {name} | {field} | {low} to {high} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
