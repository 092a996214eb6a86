"""Which boids come near enough to the camera for their wings to be read."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object, Scene

from ...flight.wings import ABSENT
from ...take import Job
from .. import roles
from ..creatures.studio import at_frame, new_studio
from . import store
from .ledger import Made
from .troupe import Troupe

NEAR_WIDTH = 0.01  # a wingspan's share of the picture's width
VIEW_MARGIN = 1.3  # the camera is looked through only now and then
LOOKS = 64


def near_boids(scene: Scene, troupe: Troupe, chunks: list[Object], span: float, most: int) -> Job[np.ndarray]:
    """The choice holds for the whole shot, so that no boid's wings jump and no shutter sees the choice change."""
    count = len(troupe.columns)
    widths, near = np.zeros(count, np.float32), np.zeros(count, bool)
    cuts = roles.cameras(scene)
    cameras = {camera for camera, _, _ in cuts if camera.type == "CAMERA"}
    if not cameras or not most:
        return near
    rows: Iterable[tuple[np.ndarray, np.ndarray]] = zip(
        store.read(chunks, count, "positions"), store.read(chunks, count, "state"), strict=True
    )
    with Made() as made:
        studio = new_studio(scene, cameras, made)
        for row, (positions, state) in enumerate(rows):
            frame = troupe.frame_start + row
            camera = next(camera for camera, _, end in cuts if frame < end)
            if row % (troupe.frame_count // LOOKS + 1) == 0 and camera in cameras:
                depsgraph = at_frame(studio, frame)
                eye = camera.evaluated_get(depsgraph)
                lens = eye.calc_matrix_camera(depsgraph, x=scene.render.resolution_x, y=scene.render.resolution_y)
                view = np.array(lens @ eye.matrix_world.normalized().inverted_safe(), np.float32)
                x, y, _, depth = view[:, :3] @ positions.T + view[:, 3:]
                reach = span * lens[0][0] / 2
                seen = (np.maximum(np.abs(x), np.abs(y)) < VIEW_MARGIN * depth + reach) & (state != ABSENT)
                widths = np.maximum(widths, seen * reach / np.maximum(depth, 1e-6))
                yield row / troupe.frame_count
    near[np.argsort(-widths, kind="stable")[:most]] = True
    return near & (widths > NEAR_WIDTH)
