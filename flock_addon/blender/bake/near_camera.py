"""How large the camera sees each boid."""

from collections.abc import Callable, Sequence

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...flight.wings import ABSENT
from ...take import Job
from .. import manifest, roles
from ..pending import PendingData
from ..scratch_scene import at_frame, new_scratch_scene
from ..timing import timing_of
from . import keyframes, store
from .edits import copy_parent
from .info import INSTANCER, BakeInfo

Reader = Callable[[int], Sequence[np.ndarray]]  # from a stored row to its positions and who is alive
NEAR_WIDTH = 0.01  # a wingspan's share of the picture's width
VIEW_MARGIN = 1.3  # the camera is looked through only now and then
FEWEST_LOOKS, MOST_LOOKS, LOOKED_AT = 64, 500, 2_000_000  # the last in boid-frames, so that a small flock gets more


def nearest(widths: np.ndarray, most: int) -> np.ndarray:
    """Flags the boids that are seen largest. The choice holds for the whole shot, so motion blur stays right."""
    near = np.zeros(len(widths), bool)
    near[np.argsort(-widths, kind="stable")[:most]] = True
    return near & (widths > NEAR_WIDTH)


def widths_seen(scene: Scene, flock: Object, info: BakeInfo, count: int, read: Reader) -> Job[np.ndarray]:
    """The most of the picture's width that each boid's wings ever span."""
    widths, timing = np.zeros(count, np.float32), timing_of(flock, info.frame_start + info.lead_in)
    cuts = roles.cameras(scene)
    if not (cameras := {camera for camera, _, _ in cuts if camera.type == "CAMERA"}):
        return widths
    looks = min(max(LOOKED_AT // count, FEWEST_LOOKS), MOST_LOOKS)
    last = info.frame_start + info.frame_count - 1
    if timing.is_retimed or info.loops:
        last = max(last, scene.frame_end)
    frames = range(info.frame_start, last + 1, (last + 1 - info.frame_start) // looks + 1)
    with PendingData() as pending:
        placement = _placement(flock, pending)
        scratch_scene = new_scratch_scene(scene, [*cameras, placement], pending)
        for done, frame in enumerate(frames):
            if (camera := next(camera for camera, _, end in cuts if frame < end)) not in cameras:
                continue
            positions, is_there = read(info.row_at(float(timing.take_at(frame))))
            depsgraph = at_frame(scratch_scene, frame)
            eye = camera.evaluated_get(depsgraph)
            lens = eye.calc_matrix_camera(depsgraph, x=scene.render.resolution_x, y=scene.render.resolution_y)
            place = placement.evaluated_get(depsgraph).matrix_world
            view = np.array(lens @ eye.matrix_world.normalized().inverted_safe() @ place, np.float32)
            x, y, _, depth = view[:, :3] @ positions.T + view[:, 3:]
            reach = flock.flock.settings.radius * place.median_scale * lens[0][0]
            seen = (np.maximum(np.abs(x), np.abs(y)) < VIEW_MARGIN * depth + reach) & is_there
            widths = np.maximum(widths, seen * reach / np.maximum(depth, 1e-6))
            yield done / len(frames)
    return widths


def reader_of(info: BakeInfo, objects: dict[str, Object], chunks: list[Object]) -> Reader:
    if chunks:
        positions, state = (store.frame_reader(chunks, len(info.columns), field) for field in ("positions", "state"))
        return lambda row: (positions(row), state(row) != ABSENT)
    tracks = np.stack([keyframes.read_track(boid, "location", info.frames) for boid in objects.values()], axis=1)
    alive = np.stack([keyframes.presence(boid, info.frames) for boid in objects.values()], axis=1)
    return lambda row: (tracks[row], alive[row])


def _placement(flock: Object, pending: PendingData) -> Object:
    """Something that moves as the artist has placed the flock's last bake."""
    last = manifest.bake_of(flock)
    objects = manifest.live_objects_of(last) if last else {}
    if INSTANCER in objects:
        placement = pending.copy(objects[INSTANCER])
        placement.modifiers.clear()
        placement.hide_viewport = False
        return placement
    placement = pending.add(bpy.data.objects.new("Placement", None))
    if objects:
        copy_parent(next(iter(objects.values())), placement)
    return placement
