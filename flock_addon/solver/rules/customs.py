"""The rules that only some species have. Each acts on the notes that a trait keeps."""

import numpy as np

from ...spatial.vectors import GRAVITY, across, capped, ramp
from ..species.waves import PITCH, RIPPLE_SECONDS, WHEEL, YAW, course, seconds_in
from ..view import View

SWERVE_SECONDS = 0.55  # to close on the new course
PITCH_RATE = 0.45  # radians a second: a dive eases off, and then turns into a climb
DROPPING_BACK = 0.4  # of cruise speed a second, against the pull back to cruise


def swerving(view: View) -> np.ndarray | None:
    """Comes round to the course that it copied, and in time lets it go."""
    if not (swerves := view.instincts.swerves):
        return None
    note = view.boids.notes["swerve"]
    seconds = np.minimum(seconds_in(note, view.step), swerves.hold)
    keenness = ramp(swerves.hold - seconds) * view.aimless
    if not keenness.any():
        return None
    way = course(note[YAW] + note[WHEEL] * seconds, note[PITCH] * np.cos(seconds * PITCH_RATE))
    return capped(across(way, view.heading) * (view.flock.speed / SWERVE_SECONDS), swerves.pull * GRAVITY) * keenness


def rippling(view: View) -> np.ndarray | None:
    """A jink aside and back. It shows the wings, and so crosses a flock as a dark band."""
    if not (swerves := view.instincts.swerves) or not swerves.ripples:
        return None
    share = seconds_in(view.boids.notes["ripple"], view.step) * (1 / RIPPLE_SECONDS)
    if share.min() >= 1:
        return None
    return view.left * (np.sin(np.minimum(share, 1) * (2 * np.pi)) * (1.1 * swerves.pull * GRAVITY))


def sheeting(view: View) -> np.ndarray | None:
    return view.boids.notes["sheet"] * view.aimless if view.instincts.sheet_pull else None


def twisting(view: View) -> np.ndarray | None:
    return view.boids.notes["column"] if view.instincts.sway and view.target else None


def slipstreaming(view: View) -> np.ndarray | None:
    """Keeps just behind and outside the wing tip of the one ahead, where the air rises."""
    if not view.instincts.lead_time:
        return None
    notes, near, flock, own = view.boids.notes, view.neighbours, view.flock, np.arange(len(view.boids))
    closing = capped((near.offset[:, notes["guide"], own] + notes["place"]) * 1.1, 0.3 * flock.speed)
    follow = (closing + near.relative_velocity[:, notes["guide"], own]) * (3.0 * np.abs(notes["arm"]))
    rest = view.heading * (notes["led"] < 0) * (-DROPPING_BACK * flock.speed)
    return (follow + rest) * view.sociable


def darting(view: View) -> np.ndarray | None:
    if not view.instincts.dart_time:
        return None
    boids = view.boids
    return (boids.notes["dart"] * boids.cruise - boids.velocity) * (view.aimless * (4 / view.instincts.goal_time))
