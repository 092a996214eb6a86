"""A shot that ends sooner."""

from dataclasses import replace
from typing import Any

from .model import Shot

MARKED = ("goals", "paths", "perches")


def cut_short(shot: Shot, frame: int) -> Shot:
    if frame >= shot.frame_end:
        return shot
    formations = tuple(
        formation for formation in shot.formations if (formation.frame_start or shot.frame_start) <= frame
    )
    pins = tuple(pin for pin in shot.pins if pin.frame <= frame)
    nudges = tuple(nudge for nudge in shot.nudges if (nudge.frame_start or shot.frame_start) <= frame)
    shot = replace(marked_until(shot, frame), formations=formations, pins=pins, nudges=nudges)
    return replace(shot, frame_end=frame, loop=False)


def marked_until(shot: Shot, frame: float) -> Shot:
    def shortened(item: Any) -> Any:
        return item if item.arrive_frame is None or item.arrive_frame <= frame else replace(item, arrive_frame=None)

    lists: dict[str, Any] = {name: tuple(map(shortened, getattr(shot, name))) for name in MARKED}
    return replace(shot, strikes=tuple(strike for strike in shot.strikes if strike.arrive_frame <= frame), **lists)
