"""USD with a PointInstancer for each flock. Blender's exporter writes the bodies and materials, and pxr the rest."""

import uuid
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Mesh, Object
from mathutils import Color

from ..bake.info import INSTANCER
from ..creatures import material
from ..creatures.poses import set_positions
from ..creatures.posing import ROW, STRIDE
from ..meshes import read_array
from ..pending import PendingData
from ..units import metres_per_unit
from . import colours, playback
from .cast import Cast
from .flattening import LOCATION, ROTATION, SCALE, world_transforms
from .formats import pxr_module
from .plan import Plan
from .playback import BoidFrame
from .prototypes import Prototype, Prototypes
from .shapes import posed
from .staging import casts_of

ROOT = "/root"


class InstancerWriter:
    def __init__(self, context: Context, plan: Plan, pending: PendingData) -> None:
        self.scene, self.plan, self.pending = context.scene, plan, pending
        self.casts = [cast for cast in casts_of(context.scene, plan, pending) if cast.objects]
        objects = {obj: cast.holders for cast in self.casts for obj in cast.objects.values()}
        self.tracks = dict(zip(objects, world_transforms(context, objects, plan.span.frames), strict=True))
        self.bodies: dict[Mesh, Object] = {}  # still ones, for Blender's exporter
        for mesh in dict.fromkeys(variant.mesh for cast in self.casts for variant in cast.asset.variants):
            for name in {ROW, STRIDE} & set(mesh.attributes.keys()):
                mesh.attributes.remove(mesh.attributes[name])
            self.bodies[mesh] = pending.add(bpy.data.objects.new(f"Body{uuid.uuid4().hex}", mesh))

    def add_flight(self, bodies: str, path: str) -> None:
        """Writes the file of the bodies to `path`, with the flocks in their place."""
        Sdf, Usd = map(pxr_module, ("Sdf", "Usd"))  # noqa: N806
        stage, frames = Usd.Stage.Open(Sdf.Layer.OpenAsAnonymous(bodies)), self.plan.span.file_frames
        fps, metres = self.scene.render.fps / self.scene.render.fps_base, metres_per_unit(self.scene)
        stage.SetStartTimeCode(float(frames[0]))
        stage.SetEndTimeCode(float(frames[-1]))
        stage.SetTimeCodesPerSecond(fps)
        stage.SetFramesPerSecond(fps)
        sources = {mesh: f"{ROOT}/{obj.name}" for mesh, obj in self.bodies.items()}
        for cast in self.casts:
            name = _prim_name(cast.hero or cast.info.name)
            while stage.GetPrimAtPath(f"{ROOT}/{name}"):
                name += "_"
            instancer = _Instancer(stage, f"{ROOT}/{name}", cast, fps, metres)
            instancer.schema.GetPrim().SetDisplayName(cast.hero or cast.info.name)
            for prototype in self._fly(instancer, cast):
                instancer.add_prototype(prototype, sources[cast.asset.variants[prototype.variant].mesh])
        for source in sources.values():
            stage.RemovePrim(source)
        if not stage.GetRootLayer().Export(path):
            raise OSError("USD could not save the file")

    def _fly(self, instancer: "_Instancer", cast: Cast) -> Iterator[Prototype]:
        """Writes the boids, and then gives the prototypes that they use."""
        tracks = np.array([self.tracks[obj] for obj in cast.objects.values()])
        if INSTANCER in cast.objects:
            instancer.place(tracks[0])
            frames = playback.of_instancer(self.scene, cast.objects[INSTANCER], cast.frames, self.pending)
        else:
            frames = playback.of_keyed(cast, tracks)
        shared, is_exact = Prototypes(cast, self.plan.wings), cast.is_exact and self.plan.wings
        for frame, (boids, then) in zip(cast.frames.tolist(), pairwise(chain(frames, [None])), strict=True):
            assert boids
            if is_exact:
                choice, phase = np.arange(len(boids.ids)), boids.drive.phase
            else:
                phases = [cast.loop_phase(loop, frame) for loop in range(len(cast.loops.rates))]
                choice, phase = shared.pick(boids), np.array(phases)[boids.loops]
            instancer.write(frame, boids, then, choice, phase % 1)
        if not is_exact:
            yield from shared.made()
            return
        for (key, boid), track in zip(cast.objects.items(), tracks, strict=True):
            variant = int(cast.asset.variant_of(np.array([int(key)]))[0])
            shapes = posed(cast.asset.variants[variant], cast.drive_of(boid, track[:, ROTATION]), cast.asset.radius)
            yield Prototype(f"Boid_{key}", variant, cast.subframes, list(shapes))


class _Instancer:
    def __init__(self, stage: Any, path: str, cast: Cast, fps: float, metres: float) -> None:
        self.Gf, self.Sdf, self.UsdGeom, self.Vt = map(pxr_module, ("Gf", "Sdf", "UsdGeom", "Vt"))
        self.stage, self.cast, self.fps, self.metres = stage, cast, fps, metres
        self.schema = self.UsdGeom.PointInstancer.Define(stage, path)
        self.scope = self.UsdGeom.Scope.Define(stage, f"{path}/Prototypes").GetPath()
        self._motion: Any = 0  # velocities and angular velocities, on the frame before
        self._surfaces: dict[int, tuple[np.ndarray, Any, Any]] = {}  # by the shape's id: it, its points and normals

    def place(self, track: np.ndarray) -> None:
        """Unless it stays at the origin."""
        if np.allclose(track, (0, 0, 0, 1, 0, 0, 0, 1, 1, 1), atol=1e-7):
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
            self._primvar("flock_id", kinds.IntArray).Set(self._integers(boids.ids))
            self._primvar("flock_random", kinds.FloatArray).Set(self._floats(boids.randoms))
            self._primvar(colours.DISPLAY_COLOUR, kinds.Color3fArray).Set(self._vectors(_colours(self.cast, boids)))
        # A boid's last frame keeps the motion that it had, so that it blurs.
        goes_on = (boids.present & then.present)[:, None] if then else False
        motion = np.where(goes_on, _motion(boids, then or boids) * self.fps, self._motion) * boids.present[:, None]
        self._motion, reach = motion, 1.5 * self.cast.asset.radius * self.metres * np.abs(boids.scales).max(initial=0)
        seen = positions[boids.present] if boids.present.any() else np.zeros((1, 3))
        turns = np.ascontiguousarray(np.roll(boids.rotations, -1, axis=1), np.float16)
        for attribute, values in (
            (schema.CreatePositionsAttr(), self._vectors(positions)),
            (schema.CreateOrientationsAttr(), self.Vt.QuathArray.FromNumpy(turns)),
            (schema.CreateScalesAttr(), self._vectors(boids.scales * boids.present[:, None])),
            (schema.CreateVelocitiesAttr(), self._vectors(motion[0] * self.metres)),
            (schema.CreateAngularVelocitiesAttr(), self._vectors(motion[1])),
            (schema.CreateProtoIndicesAttr(), self._integers(choice)),
            (schema.CreateInvisibleIdsAttr(), self.Vt.Int64Array(boids.ids[~boids.present].tolist())),
            (schema.CreateExtentAttr(), self._vectors([seen.min(axis=0) - reach, seen.max(axis=0) + reach])),
            (self._primvar("flock_speed", kinds.FloatArray), self._floats(boids.speed)),
            (self._primvar("flock_phase", kinds.FloatArray), self._floats(phase)),
            (self._primvar("flock_state", kinds.IntArray), self._integers(boids.state)),
        ):
            attribute.Set(values, frame)

    def add_prototype(self, prototype: Prototype, source: str) -> None:
        layer, path = self.stage.GetRootLayer(), self.scope.AppendChild(prototype.name)
        self.UsdGeom.Xform.Define(self.stage, path)
        (body,) = self.stage.GetPrimAtPath(source).GetChildren()
        self.Sdf.CopySpec(layer, body.GetPath(), layer, path.AppendChild("Body"))
        self.schema.CreatePrototypesRel().AddTarget(path)
        mesh = self.UsdGeom.Mesh.Get(self.stage, path.AppendChild("Body"))
        self._animate(mesh, prototype)
        distinct = {id(shape): shape for shape in prototype.shapes}.values()
        reach = max(np.abs(shape).max() for shape in distinct) * self.metres
        mesh.CreateExtentAttr(self._vectors([[-reach] * 3, [reach] * 3]))
        if self.cast.is_exact:  # no other prototype has these shapes
            self._surfaces.clear()

    def _animate(self, mesh: Any, prototype: Prototype) -> None:
        """Writes the prototype's points and normals to a USD mesh."""
        body = self.cast.asset.variants[prototype.variant].mesh
        is_smooth = body.normals_domain == "POINT"
        mesh.SetNormalsInterpolation("vertex" if is_smooth else "faceVarying")
        for shape in prototype.shapes:
            if id(shape) not in self._surfaces:
                set_positions(body, shape)
                normals = read_array(body.vertex_normals if is_smooth else body.corner_normals, "vector", np.float32, 3)
                self._surfaces[id(shape)] = shape, self._vectors(shape * self.metres), self._vectors(normals)
        _, all_points, all_normals = zip(*(self._surfaces[id(shape)] for shape in prototype.shapes), strict=True)
        for attribute, samples in ((mesh.GetPointsAttr(), all_points), (mesh.GetNormalsAttr(), all_normals)):
            attribute.Set(samples[0])
            if len(samples) > 1:
                for time, sample in zip(prototype.times.tolist(), samples, strict=True):
                    attribute.Set(sample, time)

    def _primvar(self, name: str, kind: Any) -> Any:
        return self.UsdGeom.PrimvarsAPI(self.schema).CreatePrimvar(name, kind, "vertex")

    def _vectors(self, values: Any) -> Any:
        return self.Vt.Vec3fArray.FromNumpy(np.ascontiguousarray(values, np.float32))

    def _floats(self, values: np.ndarray) -> Any:
        return self.Vt.FloatArray.FromNumpy(np.ascontiguousarray(values, np.float32))

    def _integers(self, values: np.ndarray) -> Any:
        return self.Vt.IntArray.FromNumpy(np.ascontiguousarray(values, np.int32))


def _prim_name(name: str) -> str:
    """USD allows the letters of any script, by the same rule as Python."""
    name = "".join(letter if f"_{letter}".isidentifier() else "_" for letter in name)
    return name if name.isidentifier() else f"_{name}"


def _motion(boids: BoidFrame, then: BoidFrame) -> np.ndarray:
    """Each one's move to the next frame, and its turn as an axis in the world that is as long as the degrees."""
    (w, v), (next_w, next_v) = ((shown.rotations[:, :1], shown.rotations[:, 1:]) for shown in (boids, then))
    cosine, axis = w * next_w + (v * next_v).sum(axis=1, keepdims=True), w * next_v - next_w * v + np.cross(v, next_v)
    sine = np.linalg.norm(axis, axis=1, keepdims=True)
    degrees = np.copysign(2 * np.degrees(np.arctan2(sine, np.abs(cosine))), cosine)
    return np.array([then.positions - boids.positions, axis * degrees / np.maximum(sine, 1e-12)])


def _colours(cast: Cast, boids: BoidFrame) -> np.ndarray:
    """Each boid's average colour, as Color Variation makes it."""
    look = cast.flock.flock.look
    amount = look.color_variation if look.source == "BUILT_IN" else look.model_color_variation
    averages = np.array([Color(colours.average(variant.mesh)).hsv for variant in cast.asset.variants])
    return material.varied_colours(averages[boids.variants], boids.randoms, amount)
