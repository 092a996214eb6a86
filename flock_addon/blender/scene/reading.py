"""The scene as a shot, for the bake, the shot file and the preview alike."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Collection, Context, Object

from ...errors import FlockError
from ...shot.file import parse_shot
from ...shot.model import Shot
from ...take import Job
from .. import roles
from ..as_rendered import viewport_warnings
from ..declared import read_values
from ..simulations import Simulated, simulations_in
from ..sources import contents_of, with_sources
from ..units import metres_per_unit, tidy
from . import linked, shapes
from .camera_view import CameraView
from .changing_shape import ChangingShape
from .feedback import require_independent_of_bake
from .obstacle_cache import ObstacleCache
from .obstacles import counted_in, lens_obstacles, obstacles_in
from .pieces import gathered
from .role import Direction
from .role_table import DIRECTIONS
from .sampling import Sampler, Stepping, Watched, stepping_the_scene
from .shapes import Data
from .surfaces import Surfaces
from .timeline import flown_range, frame_range, keyed
from .unfollowed import cache_warnings, spline_warnings, surface_warnings, visibility_warnings

KNOWN_WHEN = {"EMITTER": "at the first birth", "FORMATION": "when it is formed"}
ANY_SHAPE = {"vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "faces": [[0, 1, 2]]}


class SceneReader:
    """`outline` is at hand at once, and good for counts and limits; `reading` gives the whole shot."""

    def __init__(self, context: Context) -> None:
        scene = self.scene = context.scene
        self.metres = metres_per_unit(scene)
        self.warnings: list[str] = []
        self.watched: list[Watched] = []
        self.views: list[CameraView] = []
        self.is_animated = False  # known after a reading, as is the next
        self.simulations: list[Simulated] = []
        self.flocks, skipped = roles.flown_flocks(scene), linked.skipped_flocks(scene)
        if not self.flocks:
            raise FlockError(skipped[0] if skipped else "The scene has no flock; press Add Flock")
        self.warnings += skipped + linked.parts_outside(scene) + linked.missing_libraries()
        for owner in (scene, *scene.objects):
            if owner.flock.version > roles.SETTINGS_VERSION:
                raise FlockError(f"'{owner.name}' was set up with a newer version of Flock; update the extension")
        for emitter in roles.with_role(scene, "EMITTER"):
            if emitter.flock.emitter.flock not in self.flocks and not roles.is_of_linked_flock(emitter):
                self.warnings.append(
                    f"Emitter '{emitter.name}' belongs to no flock, and was left out. Delete it, or choose its Flock"
                )
        self.data: Data = {
            "fps": float(tidy(scene.render.fps / scene.render.fps_base)),
            **read_values(scene.flock, self.metres, keyable=False),
            **dict(zip(("frame_start", "frame_end"), flown_range(scene), strict=True)),
            "flocks": [self._flock(obj) for obj in self.flocks],
            "goals": self._all("GOAL", self._goal),
            "volumes": self._all("VOLUME", self._volume),
            **{row.shot_list: self._all(row.key, partial(self._direction, row)) for row in DIRECTIONS.values()},
            "winds": self._all("WIND", self._wind),
        }
        cameras = [camera for camera, _, _ in roles.cameras(scene)] if scene.flock.use_lens else []
        self.cameras = [Watched(camera, {}, self._pose) for camera in dict.fromkeys(cameras)]
        self.watched += self.cameras
        if scene.flock.use_lens and not cameras:
            self.warnings.append("Keep Off the Lens does nothing, since the scene has no camera. Add one")
        for watched in self.watched:
            # A property that a script sets does not reach the evaluated copy by itself.
            watched.obj.update_tag(refresh={"OBJECT"})
        depsgraph = context.evaluated_depsgraph_get()
        for watched in self.watched:
            watched.sample(depsgraph)
        self._write_samples([0])
        # A formation or an emitter may have no faces on the current frame.
        flocks = [
            flock | {"emitters": [e | {"shape": "box"} for e in flock["emitters"]]} for flock in self.data["flocks"]
        ]
        formations = [{"flocks": shape["flocks"]} | ANY_SHAPE for shape in self.data["formations"]]
        self.outline = _parsed(self.data | {"formations": formations, "flocks": flocks})

    def end_on(self, frame: int) -> None:
        """Reads no animation after that frame."""
        self.outline = replace(self.outline, frame_end=frame)

    def reading(
        self,
        context: Context,
        stepping: Stepping = stepping_the_scene,
        cache: ObstacleCache | None = None,
        is_rough: bool = False,
    ) -> Job[Shot]:
        """A rough reading takes only a few samples of the animation."""
        acted_on, cache = self._obstacles(), cache or ObstacleCache()
        obstacles = list(acted_on)
        is_cached = cache.holds(obstacles, self.outline, self.metres, is_rough)
        surfaces = Surfaces({} if is_cached else counted_in(self.scene, obstacles), self.metres)
        needs_whole_frames = bool(self.views) or (is_cached and cache.is_animated)
        inputs = [*obstacles, *(watched.obj for watched in self.watched)]
        require_independent_of_bake(self.scene, inputs, sources := with_sources(inputs))
        self.simulations = simulations_in(self.scene, sources)
        sampler = Sampler(self.outline, self.watched, surfaces, self.simulations, needs_whole_frames, is_rough)
        yield from stepping(context, sampler)
        if not is_cached:
            cache.store(obstacles, surfaces, is_rough)
        self.is_animated = bool(sampler.frames) or cache.is_animated
        self.data["obstacles"] = []
        for obj, found in zip(obstacles, cache.meshes[is_rough], strict=True):
            self.data["obstacles"] += [mesh | {"name": obj.name, "flocks": acted_on[obj]} for mesh in found.meshes]
            self.warnings += [f"'{obj.name}' {fault}" for fault in found.faults]
            if not found.meshes and not found.faults and obj.flock.is_obstacle and not obj.children:
                self.warnings.append(
                    f"Obstacle '{obj.name}' has no faces, so boids fly through it. Use a mesh with faces"
                )
        self.data["obstacles"] = gathered(self.data["obstacles"])
        frames = sampler.frames or [0.0]
        self._write_samples(frames)
        self._warn_of_shapes(obstacles)
        places = {watched.obj: [sample["location"] for sample in watched.samples] for watched in self.cameras}
        self.data["obstacles"] += lens_obstacles(self.scene, frames, places, self.outline) if places else []
        return _parsed(self.data)

    def _warn_of_shapes(self, obstacles: list[Object]) -> None:
        for watched in self.watched:
            if watched.changing_shape and watched.changing_shape.changes_topology:
                when = KNOWN_WHEN.get(watched.obj.flock.role, "at the start")
                self.warnings.append(
                    f"'{watched.obj.name}' gains or loses vertices; boids know only those that it has {when}"
                )
            if watched.loses_its_shape:
                self.warnings.append(
                    f"'{watched.obj.name}' changes shape or scale; boids know only the one it starts with"
                )
        shaped = [watched.obj for watched in self.watched if watched.read_shape or watched.changing_shape]
        self.warnings += [
            f"'{obj.name}' is both a formation and an obstacle, so boids keep off the shape that they should fill."
            " Remove it from Obstacles"
            for obj in obstacles
            if obj.flock.role == "FORMATION"
        ]
        self.warnings += viewport_warnings(self.scene, with_sources([*obstacles, *shaped]))
        self.warnings += cache_warnings(with_sources([*obstacles, *(watched.obj for watched in self.watched)]))
        shown = contents_of(obstacles)[0]
        self.warnings += visibility_warnings(shown) + surface_warnings(shown)
        self.warnings += spline_warnings([obj for obj in shaped if obj.flock.role in ("PATH", "PATTERN")])

    def _write_samples(self, frames: list[float]) -> None:
        for watched in self.watched:
            for name in watched.samples[0]:
                watched.data[name] = keyed(frames, [sample[name] for sample in watched.samples])
            if watched.changing_shape:
                watched.data.update(watched.changing_shape.data())
        for view in self.views:
            view.write(frames)

    def _all(self, role: str, read: Callable[[Object], Data]) -> list[Data]:
        objects = roles.winds(self.scene) if role == "WIND" else roles.with_role(self.scene, role)
        counted = (obj for obj in objects if not roles.is_of_linked_flock(obj) and not roles.is_muted(obj))
        chosen = ((obj, self._flocks_of(obj)) for obj in counted)
        return [_updated(read(obj), name=obj.name_full, flocks=flocks) for obj, flocks in chosen if flocks is not None]

    def _flocks_of(self, owner: Object | Collection) -> list[str] | None:
        """None when all the flocks that it was meant for are gone."""
        names = [link.flock.name for link in owner.flock.flocks if link.flock in self.flocks]
        return names if names or not owner.flock.flocks else None

    def _part(self, obj: Object, group: str, placement: Callable[[Object], Data]) -> Data:
        def read(evaluated: Object) -> Data:
            keyable = read_values(getattr(evaluated.flock, group), self.metres, keyable=True)
            return keyable | placement(evaluated)

        data = read_values(getattr(obj.flock, group), self.metres, keyable=False)
        self.watched.append(Watched(obj, data, read, metres=self.metres))
        return data

    def _pose(self, obj: Object) -> Data:
        location, rotation, _ = obj.matrix_world.decompose()
        return {"location": tidy(np.array(location, float) * self.metres), "rotation": np.round(rotation[:], 7)}

    def _box(self, obj: Object) -> Data:
        half = np.abs(obj.matrix_world.to_scale()[:]) * (obj.empty_display_size if obj.type == "EMPTY" else 1)
        return self._pose(obj) | {"size": tidy(2 * half * self.metres, 6)}

    def _shaped(self, obj: Object, group: str, shape: Callable[[shapes.Evaluated], Data]) -> Data:
        data = self._part(obj, group, self._pose)
        self.watched[-1].read_shape = shape
        return data

    def _direction(self, row: Direction, obj: Object) -> Data:
        if (geometry := row.geometry).keyed:
            data = self._part(obj, row.group_name, self._pose)
            formed = math.inf if data.get("frame_start") is None else data["frame_start"]
            main_frame = formed if row.key == "FORMATION" else -math.inf
            self.watched[-1].changing_shape = ChangingShape(
                geometry.read, main_frame, key=geometry.keyed, read_once=geometry.read_once
            )
        else:
            data = self._shaped(obj, row.group_name, row.geometry.read)
        if row.flock_link and (other := getattr(row.settings_of(obj), row.flock_link)):
            if other not in self.flocks:
                why = "is linked and not flown here" if other.library else "was deleted"
                raise FlockError(f"'{obj.name}' reacts to flock '{other.name}', which {why}; choose another")
            data[row.flock_link] = other.name
        return data

    def _field(self, obj: Object) -> Data:
        assert obj.field
        reach = obj.field.distance_max * self.metres * obj.field.use_max_distance
        return self._pose(obj) | {"strength": float(tidy(obj.field.strength, 6)), "reach": float(tidy(reach, 6))}

    def _wind(self, obj: Object) -> Data:
        assert obj.field
        steady: Data = {"kind": obj.field.type.lower(), "falloff": float(tidy(obj.field.falloff_power, 6))}
        steady |= {"gust_size": float(tidy(obj.field.size, 6))} if obj.field.size else {}
        return _updated(self._part(obj, "wind", self._field), **steady)

    def _flock(self, obj: Object) -> Data:
        emitters = [self._emitter(emitter) for emitter in roles.emitters_of(self.scene, obj)]
        if not emitters:
            raise FlockError(f"Flock '{obj.name}' has no emitter; add one under Emitters")
        settings, weights = (self._part(obj, group, lambda _: {}) for group in ("settings", "weights"))
        traits = read_values(obj.flock.traits, self.metres, keyable=False)
        return _updated(settings, name=obj.name, weights=weights, traits=traits, emitters=emitters)

    def _emitter(self, obj: Object) -> Data:
        emitter, is_mesh = obj.flock.emitter, obj.type == "MESH"
        data = self._part(obj, "emitter", self._pose if is_mesh else self._box)
        for name in roles.birth_settings(emitter):
            data[name] = getattr(emitter, name)
        if is_mesh:
            first = frame_range(self.scene)[0]
            start: int = data.get("frame_start", first)
            births = start if start > first else -math.inf, max(data.get("frame_end", start), start)  # and any pre-roll
            self.watched[-1].changing_shape = ChangingShape(shapes.surface, start, births)
        if obj.matrix_world.is_negative:  # a mirrored object's rotation has all three axes reversed
            data["direction"] = [-part for part in data["direction"]]
        return _updated(data, name=obj.name, shape="mesh" if is_mesh else emitter.shape)

    def _goal(self, obj: Object) -> Data:
        def placement(goal: Object) -> Data:
            radius = goal.flock.goal.radius * max(map(abs, goal.matrix_world.to_scale()[:])) * self.metres
            return {"location": self._pose(goal)["location"], "radius": float(tidy(radius, 6))}

        data, following = self._part(obj, "goal", placement), roles.past_muted(obj.flock.goal.next)
        if data["on_arrival"] == "next" and following:
            if following not in roles.with_role(self.scene, "GOAL"):
                raise FlockError(f"Goal '{obj.name}' leads to '{following.name}', which was deleted; choose another")
            data["next"] = following.name_full
        return data

    def _volume(self, obj: Object) -> Data:
        if obj.flock.volume.shape != "camera":
            return self._part(obj, "volume", self._box)
        view = CameraView(obj, self._part(obj, "volume", lambda _: {}), self.scene, self.metres)
        self.views.append(view)
        self.watched += view.watched
        self.warnings += view.warnings
        return view.data

    def _obstacles(self) -> dict[Object, list[str]]:
        """Each with the flocks that it acts on."""
        chosen = ((obj, self._flocks_of(marked)) for obj, marked in obstacles_in(self.scene).items())
        return {obj: flocks for obj, flocks in chosen if flocks is not None}


def _updated(data: Data, **more: Any) -> Data:
    """In place, because samples are written into the same dictionary later."""
    data.update(more)
    return data


def _parsed(data: Data) -> Shot:
    try:
        return parse_shot(data)
    except FlockError as error:
        raise FlockError(_by_name(str(error), data)) from None


def _by_name(message: str, data: Any) -> str:
    """Turns "flocks[0].emitters[1].size: …" into "'Cave', size: …"."""
    name = None
    while (match := re.match(r"(\w+)\[(\d+)\]\.", message)) and "name" in (item := data[match[1]][int(match[2])]):
        data, name, message = item, item["name"], message[match.end() :]
    return f"'{name}', {message}" if name else message
