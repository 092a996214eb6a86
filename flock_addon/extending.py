"""Flying some boids of a flock beyond the frames that they have: on from their last, or back from their first."""

from dataclasses import replace

import numpy as np

from .flight.arrays import Flight, has_landed
from .flight.wings import ABSENT
from .shot.direction import Encounter
from .shot.keyed import Keyed
from .shot.model import INFLUENCES, Shot
from .shot.settings import Group
from .shot.shortening import marked_until
from .solver.resume.locked import Resumed
from .solver.resume.trail import Past
from .spatial.quaternions import matrix_of, multiply
from .take import Job, flying

TRAIL_SECONDS = 0.6  # of flight, from which a boid's motion is worked out
WAKE_GAPS = 2.75  # by which a lone boid stays behind its leader
ABOUT_TURN = np.array([[0], [0], [0], [1]], np.float32)
SURROUNDINGS = ("obstacles", "volumes")


def flying_on(
    shot: Shot, index: int, flown: Flight, last: int, leader: Flight | None = None, loop: bool = False
) -> Job[Flight]:
    """With no other boids about, up to the `last` frame. They follow the leader, a single boid, while that lives."""
    encounters = [encounter for encounter in shot.encounters if encounter.other_flock is None and not leader]
    if leader and len(living := np.flatnonzero(leader.alive[:, 0])):
        frames = leader.frame_start + living
        ends = int(frames[-1]) if frames[-1] < last else None
        following = Group(Encounter).read({"action": "follow", "reach": 0, "frame_end": ends}, "")
        # Its place in the leader's wake is to be the place of the boid itself.
        noses = -matrix_of(leader.rotations[living, 0].T)[:, 1].T
        ahead = leader.positions[living, 0] + noses * (WAKE_GAPS * shot.flocks[index].gap)
        encounters = [replace(following, location=Keyed(frames.astype(float), ahead.astype(float)))]
    shot = replace(marked_until(shot, -np.inf), encounters=tuple(encounters), formations=(), loop=loop)
    return (yield from _resuming(shot, index, flown, last))


def flying_back(shot: Shot, index: int, flown: Flight, frames: int) -> Job[Flight]:
    """So many frames that lead into the first. The boids are turned round, flown on, and turned round again."""
    before = flown.of(np.arange(len(flown.size)), slice(1))
    arrays = {
        name: getattr(before, name).repeat(frames, axis=0) for name in ("positions", "rotations", "alive", "state")
    }
    before = replace(before, frame_start=flown.frame_start - frames, **arrays)
    if len(airborne := np.flatnonzero(flown.alive[0] & ~has_landed(flown.state[0]))):
        trail = _reversed(flown.of(airborne, slice(round(TRAIL_SECONDS * flown.fps) + 3)))
        # On frames before the shot's, so that the set stands as it does at the start.
        trail = replace(trail, frame_start=shot.frame_start - frames - len(trail.alive), state=0 * trail.state)
        bare = replace(shot, loop=False, **{name: () for name in INFLUENCES if name not in SURROUNDINGS})  # type: ignore[arg-type]
        flight = _reversed((yield from _resuming(bare, index, trail, shot.frame_start - 1)))
        for name in ("positions", "rotations", "alive"):
            getattr(before, name)[:, airborne] = getattr(flight, name)[:frames]
    agreeing = np.concatenate([before.rotations, flown.rotations[:1]])
    signs = np.where((agreeing[:-1] * agreeing[1:]).sum(axis=2, keepdims=True) < 0, -1, 1)
    before.rotations[:] *= np.cumprod(signs[::-1], axis=0)[::-1]
    return before


def _reversed(flight: Flight) -> Flight:
    rotations = flight.rotations[::-1].reshape(-1, 4).T
    turned = multiply(rotations, ABOUT_TURN.repeat(rotations.shape[1], axis=1)).T.reshape(flight.rotations.shape)
    return replace(
        flight, positions=flight.positions[::-1], rotations=turned, alive=flight.alive[::-1], state=flight.state[::-1]
    )


def _resuming(shot: Shot, index: int, flown: Flight, last: int) -> Job[Flight]:
    flock, count = shot.flocks[index], len(flown.size)
    emitter = replace(flock.emitters[0], count=count, frame_start=None, frame_end=None)
    flock = replace(flock, emitters=(emitter,), preroll=0.0, auto_preroll=False, hunts=False)
    shot = replace(shot, flocks=(flock,), frame_start=flown.frame_start, frame_end=last, strikes=())
    state = np.where(flown.alive, flown.state.view(np.int8), np.int8(ABSENT))
    past = Past(flown.positions, flown.rotations, state, flown.size, np.zeros(count, bool), None)
    return (yield from flying(shot, Resumed(shot, [past])))
