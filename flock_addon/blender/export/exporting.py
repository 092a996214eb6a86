"""Writing a scene's baked flocks from a scratch scene."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Context, Object, Scene

from ...errors import FlockError
from ...files import replacing
from ...take import Job, within
from .. import manifest
from ..bake import retiming
from ..pending import PendingData
from ..scratch_scene import new_scratch_scene
from . import shading, stepping, textures
from .alembic import AlembicWriter
from .fbx import FbxWriter
from .flattening import world_tracks
from .followers import exported_count
from .formats import FORMATS, MODIFIED_ALEMBIC, USD_INSTANCER, Format, is_in_this_build, pxr_module
from .gltf import GltfWriter
from .left_out import disabled_flocks, duplicates_among, enabled_objects
from .placing import Placed, placed_flocks
from .plan import Plan, added_modifiers
from .source import Source, Writer
from .span import span_of
from .staging import casts_of
from .usd import UsdWriter

WRITERS: dict[str, Callable[[Source], Writer]] = {
    "glTF": GltfWriter,
    "FBX": FbxWriter,
    "Alembic": AlembicWriter,
    "USD": UsdWriter,
}


def plan_export(scene: Scene, format: Format, wings: bool, start_at_zero: bool, instancer: bool = True) -> Plan:
    placed = placed_flocks(scene)
    if not is_in_this_build(format):
        raise FlockError(f"This build of Blender has no {format.label} exporter; the builds from blender.org do")
    if not placed:
        raise FlockError("There is no bake to export; press Bake first")
    stale = set(duplicates_among(enabled_objects(scene))).difference(*(each.duplicates for each in placed))
    names = sorted(obj.name for obj in stale)
    left_out = [f"Your duplicates of an earlier bake, such as '{name}', are not exported" for name in names[:1]]
    # A collection is often excluded so that only its instances show.
    elsewhere = [each.flock for each in placed if each.home != scene or each.duplicates]
    here = [each.flock for each in placed if each.home == scene and not each.duplicates]
    for flock in disabled_flocks(scene, here, not elsewhere):
        placed = [each for each in placed if (each.flock, each.home) != (flock, scene)]
        if flock not in elsewhere:
            left_out.append(f"The bake of '{flock.name}' is disabled or excluded, and is not exported")
    if instancer and format == FORMATS["USD"]:
        if pxr_module("UsdGeom"):
            format = USD_INSTANCER
        else:
            left_out.append("This build of Blender has no pxr module for a point instancer, so each boid is a mesh")
    if format == FORMATS["ALEMBIC"] and any(added_modifiers(_keyed_boids(each)) for each in placed):
        format = MODIFIED_ALEMBIC
    flocks, is_gltf = [each.flock for each in placed], format == FORMATS["GLTF"]
    # glTF has no time before 0, and `_set_range` needs Blender's USD importer.
    has_negative_frames = not is_gltf and (not format.is_stepped or is_in_this_build(FORMATS["USD"]))
    span = span_of(scene, flocks, start_at_zero and is_gltf, has_negative_frames)
    plan = Plan(format, wings, placed, span, left_out)
    if plan.count > format.most_boids:
        following = sum(map(exported_count, flocks))
        advice = "Lower Followers" if following else "Lower the count"
        advice += ", or use USD with Point Instancer" * (plan.count <= USD_INSTANCER.most_boids)
        boids = f"{plan.count:,} boids" + f", {following:,} of them followers," * bool(following)
        raise FlockError(f"{boids} are too many for {format.label}, which takes {format.most_boids:,}. {advice}")
    return plan


def _keyed_boids(placed: Placed) -> list[Object]:
    flock, home, _, duplicates = placed
    objects = home.objects if isinstance(home, Scene) else home.all_objects
    boids = [*manifest.objects_of(manifest.required_bake(flock)).values(), *duplicates]
    heroes = [obj for obj in objects if obj.flock.hero.flock == flock]
    return heroes + boids * (manifest.stored(flock).method == "KEYFRAMES")


def writing(context: Context, plan: Plan, path: Path) -> Job[None]:
    """If it is closed early, nothing has changed."""
    for flock in plan.flocks:
        retiming.refresh(flock)
    folders = textures.folders_of(path) if plan.format.label == "USD" else []
    # The new textures stay only once the file is in its place.
    with ExitStack() as new_textures, replacing(path) as draft:
        yield from _drafting(context, plan, draft, folders)
        yield 1
        new_textures.enter_context(textures.published(draft.with_name(textures.FOLDER), folders))


def _drafting(context: Context, plan: Plan, draft: Path, texture_folders: list[Path]) -> Job[None]:
    """The draft's folder is for scratch files too."""
    with PendingData() as pending:
        casts = yield from within(casts_of(context.scene, plan, pending), 0, 0.1)
        holders = {obj: cast.holders for cast in casts for obj in cast.objects.values()}
        tracks = yield from within(world_tracks(context, holders, plan.span), 0.1, 0.25)
        source = Source(context.scene, plan, casts, tracks, pending)
        if plan.format.is_stepped:
            objects = yield from within(stepping.keying(source), 0.25, 0.4)
            _run_exporter(context, source, objects, draft, texture_folders)
            return
        writer = WRITERS[plan.format.label](source)
        objects = yield from within(writer.making_bodies(), 0.25, 0.5)
        # USD as text: it keeps a binary file mapped, and on Windows cannot read one whose path is not ASCII.
        bodies = draft.with_suffix(".bodies" + plan.format.suffixes[-1])
        _run_exporter(context, source, objects, bodies, texture_folders)
        with _failure_explained(plan.format):
            yield from within(writer.adding_boids(bodies, draft), 0.55, 1)


def _run_exporter(context: Context, source: Source, objects: list[Object], path: Path, folders: list[Path]) -> None:
    plan, pending = source.plan, source.pending
    materials = shading.copies_in(pending)
    if plan.format.has_image_files:
        textures.stage(materials, path.with_name("images"), folders, pending)
    scratch_scene = new_scratch_scene(context.scene, [], pending)
    frames = plan.span.file_frames if plan.format.is_stepped else np.ones(1, int)
    _set_range(context, scratch_scene, frames, path.with_suffix(".range.usda"))
    for obj in objects:
        scratch_scene.collection.objects.link(obj)
    scratch_scene.frame_set(scratch_scene.frame_start)
    with shading.under_their_names(materials), _working_in(context, scratch_scene), _failure_explained(plan.format):
        plan.format.write(str(path), scratch_scene, plan.has_subframes and plan.format.is_stepped)


@contextmanager
def _failure_explained(format: Format) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise FlockError(f"Blender's {format.label} exporter failed: {error}") from error


def _set_range(context: Context, scratch_scene: Scene, frames: np.ndarray, scratch_file: Path) -> None:
    """The exporters write the scene's range, which only an importer can set below 0."""
    first, last = frames[[0, -1]].tolist()
    if first >= 0:
        scratch_scene.frame_start, scratch_scene.frame_end = first, last
        return
    scratch_file.write_text(f"#usda 1.0\n(\nstartTimeCode = {first}\nendTimeCode = {last}\n)\n", encoding="utf-8")
    with _working_in(context, scratch_scene):
        bpy.ops.wm.usd_import(filepath=str(scratch_file), set_frame_range=True)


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
            window.scene, window.view_layer = layer.id_data, layer
