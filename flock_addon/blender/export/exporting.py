"""Writing a scene's baked flocks from a scratch scene."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bpy.types import Context, Scene

from ...errors import FlockError
from ...files import replacing
from .. import manifest, roles
from ..bake import retiming
from ..pending import PendingData
from ..scratch_scene import new_scratch_scene
from .followers import exported_count
from .formats import FORMATS, USD_INSTANCER, Format, is_in_this_build, pxr_module
from .left_out import disabled_flocks, duplicates, instanced_flocks
from .plan import Plan
from .point_instancer import Stager
from .span import span_of
from .staging import staged


def plan_export(scene: Scene, format: Format, wings: bool, start_at_zero: bool, instancer: bool = True) -> Plan:
    flocks = [flock for flock in roles.with_role(scene, "FLOCK") if manifest.bake_of(flock)]
    if not is_in_this_build(format):
        raise FlockError(f"This build of Blender has no {format.label} exporter; the builds from blender.org do")
    left_out = instanced_flocks(scene)
    if not flocks:
        raise FlockError(left_out[0] if left_out else "There is no bake to export; press Bake first")
    left_out += duplicates(scene, flocks)
    for flock in disabled_flocks(scene, flocks):
        flocks.remove(flock)
        left_out.append(f"The bake of '{flock.name}' is disabled or excluded, and is not exported")
    if instancer and format == FORMATS["USD"]:
        if pxr_module("UsdGeom"):
            format = USD_INSTANCER
        else:
            left_out.append("This build of Blender has no pxr module for a point instancer, so each boid is a mesh")
    plan = Plan(format, wings, flocks, span_of(scene, flocks, start_at_zero and format == FORMATS["GLTF"]), left_out)
    if plan.count > format.most_boids:
        following = sum(map(exported_count, flocks))
        advice = "Lower Followers" if following else "Lower the count"
        advice += ", or use USD with Point Instancer" * (plan.count <= USD_INSTANCER.most_boids)
        boids = f"{plan.count:,} boids" + f", {following:,} of them followers," * bool(following)
        raise FlockError(f"{boids} are too many for {format.label}, which takes {format.most_boids:,}. {advice}")
    return plan


def write(context: Context, plan: Plan, path: Path) -> None:
    scene = context.scene
    for flock in plan.flocks:
        retiming.refresh(flock)
    with PendingData() as pending:
        stager = Stager(context, plan, pending) if plan.format.is_instancer else None
        objects = stager.bodies.values() if stager else staged(context, plan, pending)
        scratch_scene = new_scratch_scene(scene, objects, pending)
        scratch_scene.frame_start, scratch_scene.frame_end = plan.span.file_frames[[0, -1]].tolist()
        scratch_scene.frame_set(scratch_scene.frame_start)
        with replacing(path) as draft, _working_in(context, scratch_scene):
            try:
                plan.format.write(str(draft), scratch_scene, plan.has_subframes)
                if stager:
                    stager.add_flight(str(draft))
            except RuntimeError as error:
                raise FlockError(f"Blender's {plan.format.label} exporter failed: {error}") from error
            if (textures := draft.with_name("textures")).is_dir():
                shutil.copytree(textures, path.with_name("textures"), dirs_exist_ok=True)


@contextmanager
def _working_in(context: Context, scratch_scene: Scene) -> Iterator[None]:
    window, layer = context.window, context.view_layer
    try:
        with context.temp_override(scene=scratch_scene, view_layer=scratch_scene.view_layers[0]):
            context.evaluated_depsgraph_get()  # brings each object's matrix_world up to date
            yield
    finally:
        # The glTF exporter leaves the window on the scene that it wrote, which is about to be removed.
        if window:
            window.scene, window.view_layer = layer.id_data, layer  # type: ignore[assignment]
