"""A snapshot as it is stored with a lock."""

import io
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ...shot.fingerprint import fingerprint
from ...shot.model import Shot
from ..model import Model
from ..state import FlockState, Part, State
from .snapshot import Snapshot, state_of

CHECKPOINT_VERSION = 1
# Stored keys never change. To rename a slot or an attribute in the code, add its first name here.
STORED_OWNERS = {"arbitration": "verdict", "loop_closure": "homing", "route": "guidance", "slow_forces": "slow wishes"}
STORED_ATTRIBUTES = {
    "applied_force": "effort",
    "far_distance": "body_distance",
    "far_offset": "body_offset",
    "far_sample": "glimpsed",
    "far_velocity": "body_velocity",
    "forces": "wishes",
    "randoms": "mood",
    "route_clearance": "narrows",
}


@dataclass(frozen=True, eq=False)
class Checkpoint:
    frame: int  # the last that had been given
    step: int
    shot: bytes  # a fingerprint of the shot that it was flying
    arrays: dict[str, np.ndarray]  # by stored key, "owner/attribute"

    def to_bytes(self) -> bytes:
        about = {"version": CHECKPOINT_VERSION, "frame": self.frame, "step": self.step, "shot": self.shot.hex()}
        np.savez(file := io.BytesIO(), **about, **self.arrays)  # type: ignore[arg-type]
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self | None:
        """None for one that a newer Flock wrote; a lock then flies on from its frames alone."""
        with np.load(io.BytesIO(data)) as stored:
            if stored["version"] > CHECKPOINT_VERSION:
                return None
            arrays = {name: stored[name] for name in stored.files if "/" in name}
            return cls(int(stored["frame"]), int(stored["step"]), bytes.fromhex(str(stored["shot"])), arrays)

    def part(self, owner: str, like: Part) -> Part | None:
        """One owner's attributes, if they are of the same shapes. Any that its release lacked are as a newborn's."""
        found = {name: self.arrays[key] for name in like.arrays() if (key := _stored_key(owner, name)) in self.arrays}
        if any(array.shape[:-1] != getattr(like, name).shape[:-1] for name, array in found.items()):
            return None
        return type(like).blank(len(self.arrays["boids/ids"]), **found)

    def snapshot(self, blank: FlockState) -> Snapshot | None:
        """None unless its arrays fit this state."""
        parts: dict[str, Any] = {owner: self.part(owner, like) for owner, like in _owners(blank).items()}
        if any(part is None for part in parts.values()):
            return None
        boids, previous, shown = (parts.pop(owner) for owner in ("boids", "previous", "shown"))
        state = FlockState(boids.but(parts=parts), previous, shown, self.arrays["spawn/births"])
        return Snapshot(self.step, self.frame + 1, state)


def checkpoint_of(shot: Shot, snapshot: Snapshot) -> Checkpoint:
    return Checkpoint(snapshot.frame - 1, snapshot.step, _fingerprint(shot), arrays_of(snapshot.state))


def restored(model: Model, checkpoints: list[Checkpoint]) -> State | None:
    """None unless they are of this very shot, and hold what this solver's state holds."""
    expected, snapshots = _fingerprint(model.shot), {}
    for flock, checkpoint in zip(model.flocks, checkpoints, strict=True):
        if checkpoint.shot != expected or not (snapshot := checkpoint.snapshot(flock.first_state())):
            return None
        snapshots[flock.index] = snapshot
    return state_of(model, snapshots)


def _fingerprint(shot: Shot) -> bytes:
    """Without the last frame, on which earlier frames do not depend, except in a loop."""
    return fingerprint(shot if shot.loop else replace(shot, frame_end=0))


def _stored_key(owner: str, attribute: str) -> str:
    return f"{STORED_OWNERS.get(owner, owner)}/{STORED_ATTRIBUTES.get(attribute, attribute)}"


def _owners(state: FlockState) -> dict[str, Any]:
    return {"boids": state.boids, "previous": state.previous, "shown": state.shown, **state.boids.parts}


def arrays_of(state: FlockState) -> dict[str, np.ndarray]:
    arrays = {
        _stored_key(owner, name): array
        for owner, part in _owners(state).items()
        for name, array in part.arrays().items()
    }
    return arrays | {"spawn/births": state.births}
