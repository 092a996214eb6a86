"""A cast's boids as arrays, frame by frame, just as they play."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...flight import footing
from ..attributes import read_attribute
from ..bake import instances, keyframes
from ..bake.info import INSTANCER
from ..creatures.blending import Drive
from ..pending import PendingData
from ..scratch_scene import at_frame, new_scratch_scene
from .cast import Cast
from .source import Source
from .tracks import LOCATION, ROTATION, SCALE


class BoidFrame(NamedTuple):
    """Every boid on one frame, in Blender's units. Their order and the first four fields never change."""

    ids: np.ndarray
    randoms: np.ndarray
    variants: np.ndarray
    loops: np.ndarray
    present: np.ndarray
    positions: np.ndarray
    rotations: np.ndarray
    scales: np.ndarray
    speed: np.ndarray
    state: np.ndarray
    drive: Drive


def frames_of(source: Source, cast: Cast) -> Iterator[BoidFrame]:
    """An instancer's boids are in its own space, and others in the world."""
    if INSTANCER in cast.objects:
        return _of_instancer(source.scene, cast.objects[INSTANCER], cast.frames, source.pending)
    return _of_keyed(cast, np.array([source.tracks[boid] for boid in cast.objects.values()]))


def as_points(player: instances.Player) -> Any:
    """The nodes that `frames_of` reads: a vertex for each boid."""
    graph, now, points = player.graph, player.now, player.boids
    values = {name: now.straight(name) for name in footing.FIELDS} | {
        "stroke": player.clock.stroke(now.straight("stroke"), player.clock.now),
        "present": now.is_present,
        "scale": player.size,
    }
    for name, value in values.items():
        points = graph.store(points, name, value)
    return graph.store(points, "rotation", player.rotation, "QUATERNION")


def _of_instancer(scene: Scene, instancer: Object, frames: np.ndarray, pending: PendingData) -> Iterator[BoidFrame]:
    scratch_scene = new_scratch_scene(scene, [instancer], pending)

    def read(name: str, dtype: type = np.float32, *shape: int) -> np.ndarray:
        return read_attribute(mesh, name, dtype, *shape)

    for frame in frames.tolist():
        mesh: Any = instancer.evaluated_get(at_frame(scratch_scene, frame)).data
        ids, variants, loops, state = (read(f"flock_{name}", np.int32) for name in ("id", "variant", "loop", "state"))
        yield BoidFrame(
            ids, read("flock_random"), variants, loops, read("present") > 0.5,
            read("position", np.float32, 3), read("rotation", np.float32, 4), read("scale")[:, None].repeat(3, axis=1),
            read("flock_speed"), state, Drive(**{name: read(name) for name in ("stroke", *footing.FIELDS)}),
        )  # fmt: skip


def _of_keyed(cast: Cast, tracks: np.ndarray) -> Iterator[BoidFrame]:
    ids, takes = np.array([int(key) for key in cast.objects], np.int32), cast.timing.take_at(cast.frames)
    boids = list(cast.objects.values())
    randoms = np.array([boid.get("flock_random", 0) for boid in boids], np.float32)
    fixed = ids + cast.info.id_shift, randoms, cast.asset.variant_of(ids)
    columns = [(*keyframes.read_activity(boid, takes), *keyframes.read_wings(boid, takes)) for boid in boids]
    state, speed, phase, stroke, *on_foot = (np.stack(field, axis=1) for field in zip(*columns, strict=True))
    loops = cast.loops.number_of(ids)
    phase *= np.array([cast.wing_speed(keyframes.beats_of(boid)) for boid in boids], np.float32)
    stroke = cast.stroke_at(stroke.T, cast.frames).T
    for row, track in enumerate(tracks.swapaxes(0, 1)):
        drive = Drive(*(values[row] for values in (phase, stroke, *on_foot)))
        placed = track[:, LOCATION], track[:, ROTATION], track[:, SCALE]
        yield BoidFrame(*fixed, loops, state[row] >= 0, *placed, speed[row], state[row], drive)
