"""A note, on a keyed boid's action, of the keys that the bake wrote. It tells the artist's edits from the bake's."""

import zlib
from collections.abc import Iterable

import numpy as np
from bpy.types import Action

CHECKSUMS, SCALE_CHECKSUM, LIFE, EDITED = "flock_checksums", "flock_scale_checksum", "flock_life", "flock_edited"
Channels = dict[tuple[str, int], np.ndarray]  # each curve's keys, as frame and value, by its name and index


def note_keys(action: Action, flight: Channels, scale: Channels) -> None:
    note_flight(action, flight)
    action[SCALE_CHECKSUM] = _scale_checksum(scale)


def note_flight(action: Action, flight: Channels) -> None:
    if (checksums := _checksums(flight)) is not None:
        action.pop(CHECKSUMS, None)  # Blender cuts bytes short at a zero when it overwrites them
        action[CHECKSUMS] = checksums.tobytes()


def has_note(action: Action) -> bool:
    return action.get(CHECKSUMS) is not None


def edited_frames(action: Action, flight: Channels, scale: Channels) -> list[int] | None:
    """The frames whose values differ from the note. None if keys were added or removed, or scale keys changed."""
    then, now = np.frombuffer(action[CHECKSUMS], "<u4"), _checksums(flight)
    if now is None or len(now) != len(then) or action[SCALE_CHECKSUM] not in (0, _scale_checksum(scale)):
        return None
    frames = next(iter(flight.values()))[now != then, 0]
    return sorted({*action.get(EDITED, ()), *np.ceil(frames).astype(int).tolist()})


def note_edits(action: Action, frames: Iterable[int]) -> None:
    """Marks frames as edited, when a lock has carried the edits into a new bake."""
    action[EDITED] = list(frames)


def note_life(action: Action, frames: np.ndarray, alive: np.ndarray) -> None:
    """Stores whether the boid is alive from each of these frames on."""
    action[LIFE] = np.stack([frames, alive], axis=1).ravel().tolist()


def life_on(action: Action, frames: np.ndarray) -> np.ndarray | None:
    if not action.get(LIFE):
        return None
    changes, alive = np.reshape(list(action[LIFE]), (-1, 2)).T
    return alive[np.maximum(changes.searchsorted(frames, side="right") - 1, 0)] > 0


def _checksums(channels: Channels) -> np.ndarray | None:
    """A checksum for each frame. None unless all curves have keys on the same frames."""
    if not channels:
        return None
    keys = list(channels.values())
    if len({len(curve) for curve in keys}) > 1 or not ((stacked := np.array(keys))[..., 0] == keys[0][:, 0]).all():
        return None
    weights = np.array([zlib.crc32(repr(name).encode()) | 1 for name in channels], np.uint32)
    return (stacked.view(np.uint32).sum(axis=2, dtype=np.uint32) * weights[:, None]).sum(axis=0, dtype="<u4")


def _scale_checksum(channels: Channels) -> int:
    """A checksum of all scale keys; 0 if there are none."""
    return zlib.crc32(b"".join(channels[name].tobytes() for name in sorted(channels))) >> 1
