"""Boids that share their wings in USD: a PointInstancer, whose prototypes have cached vertices."""

import math
from itertools import chain, pairwise
from typing import Any

import numpy as np

from ...take import Job
from ..bake.info import INSTANCER
from ..units import metres_per_unit
from . import colours, playback
from .bodies import is_smooth, normals_of
from .cast import Cast
from .formats import pxr_module
from .playback import BoidFrame
from .prototypes import Prototype, Prototypes, SteadyLoop
from .source import Source
from .tracks import LOCATION, ROTATION, SCALE, UNMOVED
from .usd_values import floats, integers, set_samples, vectors


def adding_instancer(source: Source, cast: Cast, schema: Any, bodies: list[Any]) -> Job[None]:
    """Fills an empty PointInstancer. `bodies` has the path of each variant's mesh."""
    instancer = _Instancer(schema, cast, source.fps, metres_per_unit(source.scene))
    if INSTANCER in cast.objects:
        instancer.place(source.tracks[cast.objects[INSTANCER]])
    prototypes, frames = Prototypes(cast, source.plan.wings), pairwise(chain(playback.frames_of(source, cast), [None]))
    phases = np.array([cast.loop_phase(loop, cast.frames) for loop in range(len(cast.loops.rates))]) % 1
    for row, (frame, (boids, then)) in enumerate(zip(cast.frames.tolist(), frames, strict=True)):
        assert boids
        instancer.write(frame, boids, then, prototypes.pick(boids), phases[boids.loops, row])
        yield row / len(cast.frames)
    for prototype in prototypes.made():
        instancer.add_prototype(prototype, bodies[prototype.variant])
        yield 1


class _Instancer:
    def __init__(self, schema: Any, cast: Cast, fps: float, metres: float) -> None:
        self.Gf, self.Sdf, self.UsdGeom, self.Vt = map(pxr_module, ("Gf", "Sdf", "UsdGeom", "Vt"))
        self.schema, self.stage, self.cast, self.fps, self.metres = (
            schema,
            schema.GetPrim().GetStage(),
            cast,
            fps,
            metres,
        )
        self.scope = self.UsdGeom.Scope.Define(self.stage, schema.GetPath().AppendChild("Prototypes")).GetPath()
        self._motion: Any = 0  # velocities and angular velocities, on the frame before
        self._surfaces: dict[int, tuple[np.ndarray, Any, Any]] = {}  # by the shape's id: it, its points and normals
        self._loops: dict[int, tuple[Any, int]] = {}  # by the id of its poses: the mesh, and its number of samples

    def place(self, track: np.ndarray) -> None:
        """Unless it stays at the origin."""
        if np.allclose(track, UNMOVED, atol=1e-7):
            return
        move, turn, scale = self.schema.AddTranslateOp(), self.schema.AddOrientOp(), self.schema.AddScaleOp()
        for frame, transform in zip(self.cast.frames.tolist(), track, strict=True):
            move.Set(self.Gf.Vec3d(*(transform[LOCATION] * self.metres).tolist()), frame)
            turn.Set(self.Gf.Quatf(*transform[ROTATION].tolist()), frame)
            scale.Set(self.Gf.Vec3f(*transform[SCALE].tolist()), frame)

    def write(
        self, frame: int, boids: BoidFrame, then: BoidFrame | None, choice: np.ndarray, phase: np.ndarray
    ) -> None:
        """`then` is the next frame."""
        schema, positions, kinds = self.schema, boids.positions * self.metres, self.Sdf.ValueTypeNames
        if frame == self.cast.frames[0]:
            schema.CreateIdsAttr(self.Vt.Int64Array.FromNumpy(boids.ids.astype(np.int64)))
            self._primvar("flock_id", kinds.IntArray).Set(integers(boids.ids))
            self._primvar("flock_random", kinds.FloatArray).Set(floats(boids.randoms))
            averages = self.cast.colours_of(
                [body.mesh for body in self.cast.asset.variants], boids.variants, boids.randoms
            )
            self._primvar(colours.DISPLAY_COLOUR, kinds.Color3fArray).Set(vectors(averages))
        # A boid's last frame keeps the motion that it had, so that it blurs.
        goes_on = (boids.present & then.present)[:, None] if then else False
        motion = np.where(goes_on, _motion(boids, then or boids) * self.fps, self._motion) * boids.present[:, None]
        self._motion, reach = motion, 1.5 * self.cast.asset.radius * self.metres * np.abs(boids.scales).max(initial=0)
        seen = positions[boids.present] if boids.present.any() else np.zeros((1, 3))
        turns = np.ascontiguousarray(np.roll(boids.rotations, -1, axis=1), np.float16)
        for attribute, values in (
            (schema.CreatePositionsAttr(), vectors(positions)),
            (schema.CreateOrientationsAttr(), self.Vt.QuathArray.FromNumpy(turns)),
            (schema.CreateScalesAttr(), vectors(boids.scales * boids.present[:, None])),
            (schema.CreateVelocitiesAttr(), vectors(motion[0] * self.metres)),
            (schema.CreateAngularVelocitiesAttr(), vectors(motion[1])),
            (schema.CreateProtoIndicesAttr(), integers(choice)),
            (schema.CreateInvisibleIdsAttr(), self.Vt.Int64Array(boids.ids[~boids.present].tolist())),
            (schema.CreateExtentAttr(), vectors([seen.min(axis=0) - reach, seen.max(axis=0) + reach])),
            (self._primvar("flock_speed", kinds.FloatArray), floats(boids.speed)),
            (self._primvar("flock_phase", kinds.FloatArray), floats(phase)),
            (self._primvar("flock_state", kinds.IntArray), integers(boids.state)),
        ):
            attribute.Set(values, frame)

    def add_prototype(self, prototype: Prototype | SteadyLoop, body: Any) -> None:
        path = self.UsdGeom.Xform.Define(self.stage, self.scope.AppendChild(prototype.name)).GetPath()
        self.schema.CreatePrototypesRel().AddTarget(path)
        if isinstance(prototype, Prototype):
            mesh = self._copy(body, path, prototype.variant, prototype.shapes)
            if len(prototype.shapes) > 1:
                self._animate(mesh, prototype.variant, prototype.times, prototype.shapes)
            return
        # Such loops all refer to one mesh, which has a pose on each frame, and each shifts and scales its time.
        name, variant, poses, start, pace = prototype
        if id(poses) not in self._loops:
            holder = self.stage.CreateClassPrim(self.schema.GetPath().AppendChild(name.rpartition("_")[0]))
            self._loops[id(poses)] = self._copy(body, holder.GetPath(), variant, poses), 0
        (mesh, done), frames = self._loops[id(poses)], self.cast.frames
        places = np.arange(done, math.ceil(start + pace * (frames[-1] - frames[0])) + 1)
        self._animate(mesh, variant, places, [poses[place % len(poses)] for place in places.tolist()])
        self._loops[id(poses)] = mesh, done + len(places)
        timing = self.Sdf.LayerOffset(float(frames[0] - start / pace), 1 / pace)
        played = self.UsdGeom.Mesh.Define(self.stage, path.AppendChild("Body"))
        played.GetPrim().GetReferences().AddInternalReference(mesh.GetPath(), timing)

    def _copy(self, body: Any, parent: Any, variant: int, shapes: list[np.ndarray]) -> Any:
        """A USD mesh in the first of the shapes."""
        self.Sdf.CopySpec(layer := self.stage.GetRootLayer(), body, layer, path := parent.AppendChild("Body"))
        mesh, (points, normals) = self.UsdGeom.Mesh.Get(self.stage, path), self._surface(variant, shapes[0])
        mesh.SetNormalsInterpolation("vertex" if is_smooth(self.cast.asset.variants[variant].mesh) else "faceVarying")
        mesh.GetPointsAttr().Set(points)
        mesh.GetNormalsAttr().Set(normals)
        reach = max(np.abs(shape).max() for shape in {id(shape): shape for shape in shapes}.values()) * self.metres
        mesh.CreateExtentAttr(vectors([[-reach] * 3, [reach] * 3]))
        return mesh

    def _animate(self, mesh: Any, variant: int, times: np.ndarray, shapes: list[np.ndarray]) -> None:
        surfaces = [self._surface(variant, shape) for shape in shapes]
        for at, attribute in enumerate((mesh.GetPointsAttr(), mesh.GetNormalsAttr())):
            set_samples(self.stage.GetRootLayer(), attribute.GetPath(), times, (surface[at] for surface in surfaces))

    def _surface(self, variant: int, shape: np.ndarray) -> tuple[Any, Any]:
        """Its points and normals."""
        if id(shape) not in self._surfaces:
            normals = normals_of(self.cast.asset.variants[variant].mesh, shape)
            self._surfaces[id(shape)] = shape, vectors(shape * self.metres), vectors(normals)
        return self._surfaces[id(shape)][1:]

    def _primvar(self, name: str, kind: Any) -> Any:
        return self.UsdGeom.PrimvarsAPI(self.schema).CreatePrimvar(name, kind, "vertex")


def _motion(boids: BoidFrame, then: BoidFrame) -> np.ndarray:
    """Each one's move to the next frame, and its turn as an axis in the world that is as long as the degrees."""
    (w, v), (next_w, next_v) = ((shown.rotations[:, :1], shown.rotations[:, 1:]) for shown in (boids, then))
    cosine, axis = w * next_w + (v * next_v).sum(axis=1, keepdims=True), w * next_v - next_w * v + np.cross(v, next_v)
    sine = np.linalg.norm(axis, axis=1, keepdims=True)
    degrees = np.copysign(2 * np.degrees(np.arctan2(sine, np.abs(cosine))), cosine)
    return np.array([then.positions - boids.positions, axis * degrees / np.maximum(sine, 1e-12)])
