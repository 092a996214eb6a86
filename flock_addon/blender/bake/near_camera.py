"""Which boids come near enough to the camera for their wings to be read."""

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...flight.wings import ABSENT
from ...take import Job
from .. import manifest, roles
from ..pending import PendingData
from ..scratch_scene import at_frame, new_scratch_scene
from . import store
from .edits import copy_parent
from .info import INSTANCER, BakeInfo
from .timing import timing_of

NEAR_WIDTH = 0.01  # a wingspan's share of the picture's width
VIEW_MARGIN = 1.3  # the camera is looked through only now and then
LOOKS = 64


def near_boids(scene: Scene, flock: Object, info: BakeInfo, chunks: list[Object], most: int) -> Job[np.ndarray]:
    """The choice holds for the whole shot, so that no boid's wings jump and no shutter sees the choice change."""
    count, timing = len(info.columns), timing_of(flock, info.frame_start)
    widths, near = np.zeros(count, np.float32), np.zeros(count, bool)
    cuts = roles.cameras(scene)
    cameras = {camera for camera, _, _ in cuts if camera.type == "CAMERA"}
    if not cameras or not most:
        return near
    last = info.frame_start + info.frame_count - 1
    if timing.is_retimed or info.loops:
        last = max(last, scene.frame_end)
    frames = range(info.frame_start, last + 1, (last + 1 - info.frame_start) // LOOKS + 1)
    with PendingData() as pending:
        placement = _placement(flock, pending)
        scratch_scene = new_scratch_scene(scene, [*cameras, placement], pending)
        for done, frame in enumerate(frames):
            if (camera := next(camera for camera, _, end in cuts if frame < end)) not in cameras:
                continue
            row = info.row_at(float(timing.take_at(frame)))
            positions, state = (store.read_frame(chunks, count, field, row) for field in ("positions", "state"))
            depsgraph = at_frame(scratch_scene, frame)
            eye = camera.evaluated_get(depsgraph)
            lens = eye.calc_matrix_camera(depsgraph, x=scene.render.resolution_x, y=scene.render.resolution_y)
            place = placement.evaluated_get(depsgraph).matrix_world
            view = np.array(lens @ eye.matrix_world.normalized().inverted_safe() @ place, np.float32)
            x, y, _, depth = view[:, :3] @ positions.T + view[:, 3:]
            reach = flock.flock.settings.radius * place.median_scale * lens[0][0]
            seen = (np.maximum(np.abs(x), np.abs(y)) < VIEW_MARGIN * depth + reach) & (state != ABSENT)
            widths = np.maximum(widths, seen * reach / np.maximum(depth, 1e-6))
            yield done / len(frames)
    near[np.argsort(-widths, kind="stable")[:most]] = True
    return near & (widths > NEAR_WIDTH)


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
