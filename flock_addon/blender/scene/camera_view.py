"""What a camera sees, as a volume of a shot."""

import math

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix, Quaternion

from ...errors import FlockError
from ...shot.flocks import Flock
from .. import roles
from ..units import tidy
from .sampling import Watched
from .shapes import Data
from .timeline import flown_range, keyed


def render_aspect(scene: Scene) -> float:
    """To four digits, which is within a pixel, and makes 16:9 the shot file's default."""
    render = scene.render
    return float(tidy(render.resolution_x * render.pixel_aspect_x / (render.resolution_y * render.pixel_aspect_y), 4))


def aspect_of(volume: Object, scene: Scene) -> float:
    return float(tidy(volume.flock.volume.own_aspect, 6)) or render_aspect(scene)


def require_perspective(camera: Object) -> None:
    if camera.type != "CAMERA":
        raise FlockError(f"'{camera.name}' is not a camera, so boids cannot stay in its frame")
    if camera.data.type != "PERSP":
        kind = {"ORTHO": "orthographic", "PANO": "panoramic"}.get(camera.data.type, "not a perspective camera")
        raise FlockError(f"Camera '{camera.name}' is {kind}; Stay in Frame needs a perspective one. Use a box volume")


def view_of(camera: Object, scene: Scene, metres: float) -> Data:
    """As in a shot file. The scene gives the shape of the picture."""
    require_perspective(camera)
    corners = np.array(camera.data.view_frame(scene=scene), float)
    corners = corners[:, :2] / -corners[:, 2:]
    width, axes = np.ptp(corners[:, 0]), camera.matrix_world.to_3x3().normalized()
    shift = corners.mean(axis=0) / width
    if axes.is_negative:  # it sees the same space as its mirror image does
        axes, shift = axes @ Matrix.Diagonal((-1, 1, 1)), shift * [-1, 1]
    return {
        "location": tidy(np.array(camera.matrix_world.translation, float) * metres),
        "rotation": np.round(axes.to_quaternion()[:], 7),
        "fov": float(tidy(math.degrees(2 * math.atan(width / 2)), 6)),
        "shift": np.round(shift, 5) + 0.0,
    }


def cameras_of(volume: Object, scene: Scene) -> list[tuple[Object, float, float]]:
    """Those that it looks through during the bake, with the frames of the cuts to each and away from it."""
    if chosen := volume.flock.volume.camera:
        return [(chosen, -math.inf, math.inf)]
    first, last = flown_range(scene)
    return [(camera, start, end) for camera, start, end in roles.cameras(scene) if start <= last and end > first]


class CameraView:
    """Samples each camera of a volume, and joins them at the cuts."""

    def __init__(self, volume: Object, data: Data, scene: Scene, metres: float) -> None:
        shots = cameras_of(volume, scene)
        if not shots:
            raise FlockError(f"'{volume.name}' keeps boids in frame, but the scene has no camera; add one")
        if (chosen := volume.flock.volume.camera) and not chosen.users_scene:
            raise FlockError(f"'{volume.name}' looks through '{chosen.name}', which was deleted; choose another camera")
        self.data, self.cuts, self.range = data, [start for _, start, _ in shots[1:]], flown_range(scene)
        watched = {
            camera: Watched(camera, {}, lambda evaluated: view_of(evaluated, scene, metres)) for camera, _, _ in shots
        }
        self.watched, self.in_turn = list(watched.values()), [watched[camera] for camera, _, _ in shots]
        data["aspect"] = aspect_of(volume, scene)
        self.warnings = [
            f"Camera '{camera.name}' shows nothing beyond its Clip End, which is nearer than Far of '{volume.name}'"
            for camera in watched
            if camera.type == "CAMERA" and camera.data.clip_end < volume.flock.volume.far
        ]

    def write(self, sampled: list[float]) -> None:
        """Keys whole frames only, as they alone are seen. So a cut is a jump from one frame to the next."""
        first, last = self.range
        kept = {round(frame) if first <= frame <= last else frame for frame in sampled}
        frames = sorted({*kept, *self.cuts, *(cut - 1 for cut in self.cuts)})
        rows = np.minimum(np.searchsorted(sampled, frames), len(sampled) - 1)
        turns = np.searchsorted(self.cuts, frames, side="right")
        views = [self.in_turn[turn].samples[row] for turn, row in zip(turns, rows, strict=True)]
        self.data.update({name: keyed(frames, [view[name] for view in views]) for name in views[0]})


def depth_range(view: Data, aspect: float, flock: Flock) -> tuple[float, float]:
    """Near and far: round where the flock is born, or further off if the picture is too small there to turn in."""
    ahead = -np.array(Quaternion(view["rotation"]).to_matrix(), float)[:, 2]
    depths = (np.array([emitter.location.values[0] for emitter in flock.emitters]) - view["location"]) @ ahead
    half_width = math.tan(math.radians(view["fov"]) / 2)
    girth = flock.girth(flock.count)
    least = max((girth + 2.5 * flock.turning_radius) / half_width, girth * aspect / half_width)
    room = flock.usual_range(flock.count)
    nearest, furthest = max(depths.min(), least), max(depths.max(), least)
    return max(nearest - room, 0.65 * nearest), furthest + room
