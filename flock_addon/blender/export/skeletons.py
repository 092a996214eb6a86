"""Boids with wings of their own in USD: each is a SkelRoot, whose mesh has blend shapes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...take import Job, within
from ..creatures.poses import Clip
from . import colours
from .blend_shapes import BlendShapes, blend_shapes_of
from .bodies import is_smooth, normals_of
from .formats import SUBFRAMES, pxr_module
from .groups import Group
from .tracks import LOCATION, ROTATION, needed_keys, scale_keys
from .usd_values import floats, prim_name, set_samples, vectors

JOINT = "Root"  # it never moves, but readers want a skinned mesh


class SkeletonWriter:
    def __init__(self, stage: Any, group: Group) -> None:
        self.Gf, self.Sdf, self.UsdGeom, self.UsdSkel = map(pxr_module, ("Gf", "Sdf", "UsdGeom", "UsdSkel"))
        self.stage, self.layer, self.group = stage, stage.GetRootLayer(), group

    def adding(self, flock: Any, body: Any) -> Job[None]:
        """Puts the boids under the path `flock`, each with a copy of the mesh at the path `body`."""
        group, cast = self.group, self.group.cast
        drives = [group.drive(beat, cast.subframes) for beat in range(group.beat_count)]
        shapes = yield from within(blend_shapes_of(group.body, drives, cast.asset.radius), 0, 0.5)
        paths = [flock.AppendChild(prim_name(name)) for name in group.names]
        self._define(paths[0], body, shapes)
        with self.Sdf.ChangeBlock():
            for path in paths[1:]:
                self.Sdf.CopySpec(self.layer, paths[0], self.layer, path)
        averages = cast.colours_of([group.body.mesh], np.zeros(len(paths), np.int32), group.randoms)
        for at, path in enumerate(paths):
            moments, weights = shapes.keys[at]
            fixed = {"flock_id": int(group.ids[at]), "flock_random": float(group.randoms[at])}
            with self.Sdf.ChangeBlock():
                for name, value in (fixed | {colours.DISPLAY_COLOUR: vectors(averages[at, None])}).items():
                    self.layer.GetAttributeAtPath(path.AppendProperty(f"primvars:{name}")).default = value
                self._key(f"{path}/Skeleton/Wings.blendShapeWeights", cast.subframes[moments], map(floats, weights))
                for name, frames, values in self._keys(at, drives[at].phase[::SUBFRAMES] % 1):
                    self._key(f"{path}.{name}", frames, values)
            yield (1 + at / len(paths)) / 2

    def _keys(self, at: int, phases: np.ndarray) -> Iterator[tuple[str, np.ndarray, Any]]:
        group, frames, track = self.group, self.group.cast.frames, self.group.tracks[at]
        times, scales = scale_keys(frames, track)
        yield "xformOp:translate", frames, map(self.Gf.Vec3d, *track[:, LOCATION].T.tolist())
        yield "xformOp:orient", frames, map(self.Gf.Quatf, *track[:, ROTATION].T.tolist())
        yield "xformOp:scale", times, map(self.Gf.Vec3f, *scales.T.tolist())
        for name, values in (("speed", group.speeds[at]), ("phase", phases), ("state", group.states[at])):
            needed = needed_keys(values)
            yield f"primvars:flock_{name}", frames[needed], values[needed].tolist()

    def _key(self, attribute: str, frames: np.ndarray, values: Any) -> None:
        set_samples(self.layer, self.Sdf.Path(attribute), frames, values)

    def _define(self, path: Any, body: Any, shapes: BlendShapes) -> None:
        """A boid with no values yet."""
        stage, schemas, kinds = self.stage, self.UsdSkel, self.Sdf.ValueTypeNames
        root, names = schemas.Root.Define(stage, path), list(map(prim_name, shapes.names))
        root.AddTranslateOp(), root.AddOrientOp(), root.AddScaleOp()
        numbers = {"id": kinds.Int, "state": kinds.Int} | dict.fromkeys(("random", "speed", "phase"), kinds.Float)
        primvars = {f"flock_{name}": kind for name, kind in numbers.items()} | {
            colours.DISPLAY_COLOUR: kinds.Color3fArray
        }
        for name, kind in primvars.items():
            self.UsdGeom.PrimvarsAPI(root).CreatePrimvar(name, kind, "constant")
        skeleton = schemas.Skeleton.Define(stage, path.AppendChild("Skeleton"))
        skeleton.CreateJointsAttr([JOINT])
        skeleton.CreateBindTransformsAttr([self.Gf.Matrix4d(1)])
        skeleton.CreateRestTransformsAttr([self.Gf.Matrix4d(1)])
        wings = schemas.Animation.Define(stage, skeleton.GetPath().AppendChild("Wings"))
        wings.CreateBlendShapesAttr(names)
        wings.CreateBlendShapeWeightsAttr()
        schemas.BindingAPI.Apply(skeleton.GetPrim()).CreateAnimationSourceRel().AddTarget(wings.GetPath())
        self.Sdf.CopySpec(self.layer, body, self.layer, path.AppendChild("Body"))
        mesh = self.UsdGeom.Mesh.Get(stage, path.AppendChild("Body"))
        reach = max(float(np.abs(poses).max()) for poses in self.group.body.clips.values()) * 1.5
        for bounded in (root, mesh):
            bounded.CreateExtentAttr(vectors([[-reach] * 3, [reach] * 3]))
        self._bind(mesh, skeleton.GetPath(), names, shapes)

    def _bind(self, mesh: Any, skeleton: Any, names: list[str], shapes: BlendShapes) -> None:
        body, binding = self.group.body, self.UsdSkel.BindingAPI.Apply(mesh.GetPrim())
        mesh.GetPointsAttr().Set(vectors(glide := body.clips[Clip.GLIDE][0]))
        mesh.GetNormalsAttr().Set(vectors(normals_of(body.mesh, glide)))
        mesh.SetNormalsInterpolation("vertex" if is_smooth(body.mesh) else "faceVarying")
        binding.CreateSkeletonRel().AddTarget(skeleton)
        binding.CreateJointIndicesPrimvar(False, 1).Set([0] * len(glide))
        binding.CreateJointWeightsPrimvar(False, 1).Set(floats(np.ones(len(glide))))
        binding.CreateBlendShapesAttr(names)
        targets = [mesh.GetPath().AppendChild(name) for name in names]
        for at, target in enumerate(targets):
            shape = self.UsdSkel.BlendShape.Define(self.stage, target)
            shape.CreateOffsetsAttr(vectors(shapes.offsets[at]))
            if shapes.normal_offsets is not None:
                shape.CreateNormalOffsetsAttr(vectors(shapes.normal_offsets[at]))
        binding.CreateBlendShapeTargetsRel().SetTargets(targets)
