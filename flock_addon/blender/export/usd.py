"""USD: a point instancer for boids that share their wings, and a skeleton for each that has its own."""

from pathlib import Path
from typing import Any

from bpy.types import Mesh, Object

from ...take import Job, within
from .bodies import new_body
from .cast import Cast
from .formats import pxr_module
from .groups import Slots, groups_of
from .point_instancer import adding_instancer
from .skeletons import SkeletonWriter
from .source import Source
from .usd_values import prim_name

ROOT = "/root"


class UsdWriter:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.exact = [cast for cast in source.casts if cast.is_exact and source.plan.wings]
        self.shared = [cast for cast in source.casts if cast not in self.exact]

    def making_bodies(self) -> Job[list[Object]]:
        self.groups, pending = (yield from groups_of(self.source, self.exact)), self.source.pending
        looks: list[tuple[Mesh, Slots]] = [
            (variant.mesh, ()) for cast in self.shared for variant in cast.asset.variants
        ]
        looks += [(group.body.mesh, group.slots) for group in self.groups]
        self.bodies = {look: new_body(*look, pending) for look in dict.fromkeys(looks)}
        return list(self.bodies.values())

    def adding_boids(self, bodies: Path, path: Path) -> Job[None]:
        Sdf, Usd, UsdGeom = map(pxr_module, ("Sdf", "Usd", "UsdGeom"))  # noqa: N806
        stage, frames = Usd.Stage.Open(Sdf.Layer.OpenAsAnonymous(str(bodies))), self.source.plan.span.file_frames
        stage.SetStartTimeCode(float(frames[0]))
        stage.SetEndTimeCode(float(frames[-1]))
        stage.SetTimeCodesPerSecond(self.source.fps)
        stage.SetFramesPerSecond(self.source.fps)
        holders = {look: stage.GetPrimAtPath(f"{ROOT}/{body.name}") for look, body in self.bodies.items()}
        meshes, jobs = {look: holder.GetChildren()[0].GetPath() for look, holder in holders.items()}, []
        for cast in self.source.casts:
            if cast in self.exact:
                flock = _define(stage, UsdGeom.Xform, cast).GetPath()
                groups = (group for group in self.groups if group.cast is cast)
                jobs += [
                    SkeletonWriter(stage, each).adding(flock, meshes[each.body.mesh, each.slots]) for each in groups
                ]
            else:
                variants = [meshes[variant.mesh, ()] for variant in cast.asset.variants]
                jobs.append(adding_instancer(self.source, cast, _define(stage, UsdGeom.PointInstancer, cast), variants))
        for at, job in enumerate(jobs):
            yield from within(job, at / len(jobs), (at + 1) / len(jobs))
        for holder in holders.values():
            stage.RemovePrim(holder.GetPath())
        if not stage.GetRootLayer().Export(str(path)):
            raise OSError("USD could not save the file")


def _define(stage: Any, schema: Any, cast: Cast) -> Any:
    name = prim_name(cast.hero or cast.info.name)
    while stage.GetPrimAtPath(f"{ROOT}/{name}"):
        name += "_"
    (flock := schema.Define(stage, f"{ROOT}/{name}")).GetPrim().SetDisplayName(cast.hero or cast.info.name)
    return flock
