"""A hero's keys: few enough to edit, and with a rotation and wings that follow its path until the artist keys those.

A note on its action holds the flight that it was made with, and what Flock last wrote. Everything ends up as plain
keys, so the file plays without the add-on. A hero with no note is left alone.
"""

import io
import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from bpy.types import FCurve, Object

from ...flight.wings import FIELDS, Moment
from ...rerouting import Animal, rerouted
from .. import versions
from ..bake import keyframes
from ..bake.thinning import Style, thin
from ..keys import keys_of, values_on
from ..meshes import read_array

VERSION = 1
NOTE, PATH_CHECKSUM = "flock_hero_note", "flock_path_checksum"
PATH_SPANS = 0.25  # by which its path may differ from its boid's
ON_ITS_FEET = 0.08  # of the tolerances of its path and rotation, so that its feet stay on the perch
SAME = 2e-3  # in a curve's own unit


class Channel(NamedTuple):
    part: str  # the artist takes over all channels of a part by editing one
    tolerance: float


# By their names in a Moment.
FOLLOWING = {
    "rotations": Channel("rotation", math.radians(6) / 2),
    "phase": Channel("wings", 0.03),
    "stroke": Channel("wings", 0.08),
    "stride": Channel("wings", 0.03),
    "gait": Channel("wings", 0.05),
    "speed": Channel("speed", 0.5),
}
PATHS = {"positions": "location", "rotations": "rotation_quaternion", "speed": '["flock_speed"]'}
POSE_TOLERANCE = 0.01  # of the other inputs of its wings


@dataclass
class Note:
    animal: Animal
    metres: float  # in a Blender unit
    first: int
    flown: Moment  # on each frame from the first, in Blender units
    written: dict[str, np.ndarray]  # for each channel that Flock may write: rows of a frame and its values
    keyed: dict[str, np.ndarray]  # and the frames of its keys


def make_editable(hero: Object, animal: Animal, metres: float, free: tuple[float, float], exact: Sequence[int]) -> None:
    """Thins the keys between the `free` frames of a new hero. On the `exact` ones, it stays as it is."""
    if len(frames := _path_frames(hero)) > 2:
        _thin(hero, animal, metres, free, set(), exact)
        _start_note(hero, animal, metres, frames, set())


@contextmanager
def extending(hero: Object, had: tuple[int, int]) -> Iterator[None]:
    """For a block that adds a key on each frame outside those that the hero `had`. They are then thinned."""
    artists = artists_parts(hero)
    yield
    if note := _note_of(hero):
        for free in ((-math.inf, had[0] - 1), (had[1] + 1, math.inf)):
            _thin(hero, note.animal, note.metres, free, artists)
        _start_note(hero, note.animal, note.metres, _path_frames(hero), artists)


def has_note(hero: Object) -> bool:
    action = hero.animation_data and hero.animation_data.action
    return bool(action and NOTE in action and action[NOTE]["version"] == VERSION)


def is_due(hero: Object) -> bool:
    """Whether its path has changed since the rest last followed it."""
    return has_note(hero) and versions.action_of(hero).get(PATH_CHECKSUM) != _path_checksum(hero)


def artists_parts(hero: Object) -> set[str]:
    """Those whose keys the artist has changed, so that they no longer follow the path."""
    if not (note := _note_of(hero)):
        return set()
    return {channel.part for name, channel in FOLLOWING.items() if not _is_as_written(hero, note, name)}


def follow_path(hero: Object) -> None:
    if not (note := _note_of(hero)):
        return
    artists, path = artists_parts(hero), _path_frames(hero)
    if len(path):
        ends = [note.first, note.first + len(note.flown.state) - 1, path[0], path[-1]]
        ends += [frame for rows in note.written.values() if len(rows) for frame in rows[[0, -1], 0]]
        frames = np.arange(int(min(ends)), int(max(ends)) + 1)
        flown = note.flown[(frames - note.first).clip(0, len(note.flown.state) - 1)]
        positions = keyframes.read_track(hero, "location", frames) * note.metres
        loops = all(_repeats(curve) for curve in _curves(hero, "positions"))
        rows = rerouted(replace(flown, positions=flown.positions * note.metres), positions, note.animal, loops)
        for name, channel in FOLLOWING.items():
            if channel.part not in artists:
                _rewrite(hero, name, frames, rows, note)
                _note_channel(hero, note, name, frames)
        if keyframes.MODIFIER in hero.modifiers and "wings" not in artists and loops:
            keyframes.set_constants(hero)
    _store(hero, note)
    versions.action_of(hero).update_tag()
    hero.update_tag(refresh={"OBJECT", "TIME"})


def _rewrite(hero: Object, name: str, frames: np.ndarray, rows: Moment, note: Note) -> None:
    """Only between the keys that enclose what has changed."""
    if not (curves := _curves(hero, name)):
        return
    wanted, tolerance = getattr(rows, name).reshape(len(frames), -1), _tolerance(name, rows, note.animal, note.metres)
    changed = frames[np.linalg.norm(wanted - _values(curves, frames), axis=1) > 1.05 * tolerance + SAME]
    if len(changed):
        keyed = keys_of(curves[0])[:, 0]
        first, last = (
            keyed[keyed < changed[0]].max(initial=frames[0]),
            keyed[keyed > changed[-1]].min(initial=frames[-1]),
        )
        thin(curves, frames, wanted, tolerance, _style(name), _rows_between(frames, first, last))


def _thin(
    hero: Object, animal: Animal, metres: float, free: tuple[float, float], artists: set[str], exact: Sequence[int] = ()
) -> None:
    frames = _path_frames(hero)
    rows, stretch = keyframes.read_flight(hero, frames), _rows_between(frames, *free)
    for name in ("positions", "rotations", "speed", *keyframes.WING_INPUTS) if len(frames[stretch]) > 2 else ():
        if (curves := _curves(hero, name)) and (name == "positions" or _part(name) not in artists):
            tolerance = _tolerance(name, rows, animal, metres) * ~np.isin(frames, exact)
            thin(curves, frames, getattr(rows, name).reshape(len(frames), -1), tolerance, _style(name), stretch)


def _rows_between(frames: np.ndarray, first: float, last: float) -> slice:
    return slice(int(frames.searchsorted(first)), int(frames.searchsorted(last, side="right")))


def _part(name: str) -> str:
    return FOLLOWING[name].part if name in FOLLOWING else "wings"


def _style(name: str) -> Style:
    return {"positions": Style.PATH, "rotations": Style.CURVED}.get(name, Style.STRAIGHT)


def _tolerance(name: str, rows: Moment, animal: Animal, metres: float) -> np.ndarray:
    usual = FOLLOWING[name].tolerance if name in FOLLOWING else POSE_TOLERANCE
    if name == "positions":
        usual = PATH_SPANS * 2 * animal.radius * animal.size / metres
    return usual * np.where(
        (rows.settle > 0) & (name in ("positions", "rotations")), ON_ITS_FEET + 0.3 * animal.walks, 1
    )


def _curves(hero: Object, name: str) -> list[FCurve]:
    paths = [PATHS[name]] if name in PATHS else versions.input_paths(keyframes.MODIFIER, keyframes.WING_INPUTS[name])
    found = (curve for curve in versions.curves_of(hero) if curve.data_path in paths and not curve.is_empty)
    return sorted(found, key=lambda curve: curve.array_index)


def _values(curves: list[FCurve], frames: np.ndarray) -> np.ndarray:
    return np.stack([values_on(curve, frames) for curve in curves], axis=1)


def _repeats(curve: FCurve) -> bool:
    return any(modifier.type == "CYCLES" for modifier in curve.modifiers)


def _key_frames(curves: list[FCurve]) -> np.ndarray:
    return np.unique(np.concatenate([np.zeros(0), *(keys_of(curve)[:, 0] for curve in curves)]))


def _path_frames(hero: Object) -> np.ndarray:
    keyed = _key_frames(_curves(hero, "positions"))
    return np.arange(math.floor(keyed[0]), math.ceil(keyed[-1]) + 1) if len(keyed) else np.zeros(0, int)


def _path_checksum(hero: Object) -> int:
    checksum = 0
    for curve in _curves(hero, "positions"):
        points, middle = curve.keyframe_points, sum(curve.range()[:]) / 2
        arrays = [read_array(points, name, np.float32, 2) for name in ("co", "handle_left", "handle_right")]
        # The value between keys tells of a changed modifier.
        for array in (*arrays, read_array(points, "interpolation", np.int32), np.array([curve.evaluate(middle)])):
            checksum = zlib.crc32(array.tobytes(), checksum)
    return checksum >> 1


def _is_as_written(hero: Object, note: Note, name: str) -> bool:
    """A key that changes nothing, on a frame with a key of the path, does not count: pressing I makes those."""
    curves, written = _curves(hero, name), note.written.get(name)
    if written is None or len(curves) != written.shape[1] - 1:
        return False
    if not curves:
        return True
    added = np.setdiff1d(_key_frames(curves), note.keyed[name])
    if not np.isin(added, _key_frames(_curves(hero, "positions"))).all():
        return False
    return bool(np.allclose(_values(curves, written[:, 0]), written[:, 1:], rtol=1e-6, atol=SAME))


def _note_channel(hero: Object, note: Note, name: str, frames: np.ndarray) -> None:
    curves = _curves(hero, name)
    note.written[name] = np.column_stack([frames, _values(curves, frames)]) if curves else np.zeros((0, 1))
    note.keyed[name] = _key_frames(curves)


def _start_note(hero: Object, animal: Animal, metres: float, frames: np.ndarray, artists: set[str]) -> None:
    note = Note(animal, metres, int(frames[0]), keyframes.read_flight(hero, frames), {}, {})
    for name, channel in FOLLOWING.items():
        if channel.part not in artists:
            _note_channel(hero, note, name, frames)
    _store(hero, note)


def _store(hero: Object, note: Note) -> None:
    groups = {"flown": vars(note.flown), "written": note.written, "keyed": note.keyed}
    arrays: dict[str, Any] = {f"{group} {name}": array for group in groups for name, array in groups[group].items()}
    np.savez_compressed(file := io.BytesIO(), **arrays)
    action = versions.action_of(hero)
    action[NOTE] = {
        "version": VERSION,
        "animal": asdict(note.animal),
        "metres": note.metres,
        "first": note.first,
        "arrays": file.getvalue(),
    }
    action[PATH_CHECKSUM] = _path_checksum(hero)


def _note_of(hero: Object) -> Note | None:
    if not has_note(hero):
        return None
    stored = versions.action_of(hero)[NOTE]
    with np.load(io.BytesIO(stored["arrays"])) as arrays:
        flown = Moment(*(arrays[f"flown {name}"] for name in FIELDS))
        written, keyed = (
            {name: arrays[f"{group} {name}"] for name in FOLLOWING if f"{group} {name}" in arrays}
            for group in ("written", "keyed")
        )
    return Note(Animal(**stored["animal"].to_dict()), stored["metres"], stored["first"], flown, written, keyed)
