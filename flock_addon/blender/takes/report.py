"""A take in plain words."""

from dataclasses import replace

import numpy as np

from ...analysis import measures
from ...analysis.overrides import overrides_in_words
from ...flight.arrays import Flight
from ...shot import lens
from ...shot.model import Shot
from ...solver.clock import Clock, Track
from ...take import Job

SAMPLED_BOID_FRAMES, FEWEST_FRAMES, MOST_FRAMES = 24_000, 4, 60


def reporting(shot: Shot, flight: Flight, lock: int | None) -> Job[list[list[str]]]:
    """Sentences about each flock."""
    yield 0.0
    arrivals = measures.arrivals(shot, flight)
    yield 0.3
    solid = tuple(obstacle for obstacle in shot.obstacles if not obstacle.name.endswith(lens.SUFFIX))
    groups = [slice(*flight.flock.searchsorted([index, index + 1])) for index in range(len(shot.flocks))]
    lives = [np.flatnonzero(flight.alive[:, group].any(axis=1)) for group in groups]
    misses = measures.near_misses(replace(shot, obstacles=solid), _sampled(flight, groups, lives))
    return [
        [_arrived(arrived, int(flight.alive[-1, group].sum()), lock), _missed(missed, len(life))]
        + [f"Moves overridden: {phrase}." for phrase in overrides_in_words(flight, index)]
        for index, (arrived, missed, group, life) in enumerate(zip(arrivals, misses, groups, lives, strict=True))
    ]


def _sampled(flight: Flight, groups: list[slice], lives: list[np.ndarray]) -> Flight:
    """The flight with each flock alive on only a few frames, so that a bake does not wait for its report."""
    alive = np.zeros_like(flight.alive)
    for group, life in zip(groups, lives, strict=True):
        wanted = min(
            max(SAMPLED_BOID_FRAMES // max(group.stop - group.start, 1), FEWEST_FRAMES), MOST_FRAMES, len(life)
        )
        rows = life[((np.arange(wanted) + 0.5) * len(life) / max(wanted, 1)).astype(int)]
        alive[rows, group] = flight.alive[rows, group]
    return replace(flight, alive=alive)


def _arrived(found: measures.Arrivals, left: int, lock: int | None) -> str:
    if found.arrived is None:
        return f"{found.seen:,} flew, with no goal to arrive at."
    if found.arrived == found.seen:
        return f"All {found.seen:,} arrived."
    gone = found.seen - found.arrived - left
    why = ", or arrived where a goal stood before the lock" if lock is not None else ""
    return f"{found.arrived:,} of {found.seen:,} arrived." + f" {gone:,} vanished on the way{why}." * (gone > 0)


def _missed(found: measures.NearMisses, frames: int) -> str:
    is_sampled = found.frames_checked < frames
    where = f" in a sample of {found.frames_checked} frames" * is_sampled
    kinds = (
        (found.with_flockmates, "passed within a wingspan of another"),
        (found.with_obstacles, "brushed an obstacle"),
    )
    told = " and ".join(f"{count:,} {what}" for count, what in kinds if count)
    return f"Near misses{where}: {told}, most on frame {found.worst_frame}." if told else f"No near misses{where}."


def lens_warnings(shot: Shot, flight: Flight) -> list[str]:
    """Warns of boids that are born inside a camera's clearance, which they cannot leave."""
    warnings, clock = {}, Clock(shot.first_birth_frame, shot.fps)
    balls = [obstacle for obstacle in shot.obstacles if obstacle.name.endswith(lens.SUFFIX)]
    rows = flight.alive.argmax(axis=0) if balls else np.zeros(0, int)
    for ball in balls:
        times = clock.times(shot.frame_start + np.arange(shot.frame_count)).tolist()
        location, vertices = Track(ball.location, clock), Track(ball.vertices, clock)
        centres = np.array([location.at(time) for time in times])
        radii = np.array([0.9 * np.abs(vertices.at(time)).max() for time in times])
        columns = np.flatnonzero(
            flight.alive.any(axis=0) & np.array([ball.acts_on(f.name) for f in shot.flocks])[flight.flock]
        )
        gaps = np.linalg.norm(flight.positions[rows[columns], columns] - centres[rows[columns]], axis=1)
        if inside := int((gaps < radii[rows[columns]]).sum()):
            camera = ball.name.removesuffix(lens.SUFFIX)
            warnings[camera] = (
                f"Boids are born within the lens clearance of '{camera}' and cannot leave it ({inside:,} in all). "
                "Move the emitter, or lower the clearance"
            )
    return list(warnings.values())
