"""The disk and the memory that an export will take."""

import shutil
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...errors import FlockError
from ...flight.wings import wingbeat_of
from ...memory import require_memory, require_room
from .. import manifest
from ..bake import instances
from ..bake.retiming import played_timing
from ..creatures import built_in
from ..creatures.poses import LOOP
from .formats import MODIFIED_ALEMBIC, SUBFRAMES
from .plan import Plan
from .staging import SHARED_LOOPS

LARGE_FILE_BYTES = 1e9
SHARED_POSES = 28  # that a point instancer's prototypes have between them
SHARED_SHAPE_KEYS, EXACT_SHAPE_KEYS = 12, 27


class Cost(NamedTuple):
    """In bytes, measured on the built-in creatures. A vector is a vertex's position or a normal."""

    moving_vector: float  # in each sample or shape key
    still_vector: float  # once in each mesh, with the faces and colours
    transform: float  # of a boid, on each frame
    boid: float = 0
    weight: float = 0  # of a shape key, between frames too


TEXT_VECTOR = 42 if bpy.app.version >= (4, 5) else 66  # 4.2 repeats the UVs and colours in each sample
FBX_VECTOR = 17 if bpy.app.version >= (5, 0) else 10  # 4.2 and 4.5 write no normals in a shape
FILES = {
    "Alembic": Cost(12, 0, 160, 800), "USD": Cost(12, 0, 130), "USD text": Cost(TEXT_VECTOR, 60, 250),
    "Instancer": Cost(12, 0, 54), "Instancer text": Cost(40, 100, 240),
    "Skeletons": Cost(11, 30, 90, 1500, 2.3), "Skeletons text": Cost(36, 100, 280, 8000, 4),
    "glTF": Cost(24, 70, 28, 600, 4), "FBX": Cost(FBX_VECTOR, 100, 72, 5500, 4),
}  # fmt: skip
MEMORY = {
    "Alembic": Cost(0, 500, 60, 1000), "USD": Cost(14, 70, 400), "Instancer": Cost(20, 0, 80, 400),
    "Skeletons": Cost(100, 0, 1000, 200_000, 20),
    "glTF": Cost(100, 0, 200, 5000, 16), "FBX": Cost(30, 0, 300, 30_000, 16),
}  # fmt: skip
STEPPED_ALEMBIC_MEMORY = Cost(0, 500, 0, 20_000)


def size_warnings(plan: Plan, path: Path) -> list[str]:
    """Refuses what the disk or the memory cannot hold."""
    if not path.parent.is_dir():
        raise FlockError(f"cannot write {path}: there is no such folder")
    subject = f"In {plan.format.label}, {plan.count:,} boids × {len(plan.span.frames):,} frames"
    advice = "Turn Wings off, or bake fewer boids or frames"
    if not plan.format.is_instancer:
        advice = "Turn Wings off, bake fewer boids or frames, or use Alembic or USD with Point Instancer"
    require_memory(memory_bytes(plan), subject, advice)
    needed = file_bytes(plan, path)
    require_room(needed, shutil.disk_usage(path.parent).free, "disk", subject, advice)
    return [f"{subject} take about {needed / 1e9:,.1f} GB"] if needed > LARGE_FILE_BYTES else []


def file_bytes(plan: Plan, path: Path) -> float:
    is_text = path.suffix.lower() == ".usda"
    return _bytes(plan, FILES[_layout(plan) + " text" * is_text], shares=not is_text)


def memory_bytes(plan: Plan) -> float:
    """Blender's USD exporter holds every boid's every frame until it saves."""
    cost = STEPPED_ALEMBIC_MEMORY if plan.format == MODIFIED_ALEMBIC else MEMORY[_layout(plan)]
    return _bytes(plan, cost, shares=_layout(plan) != "USD")


def _layout(plan: Plan) -> str:
    if not plan.format.is_instancer:
        return plan.format.label
    return "Skeletons" if plan.is_exact else "Instancer"


def _bytes(plan: Plan, cost: Cost, shares: bool) -> float:
    """A binary file stores a mesh or a pose that many boids share only once."""
    frames, total = len(plan.span.frames), plan.count * cost.boid
    samples = plan.wings * frames * (SUBFRAMES if plan.has_subframes else 1)
    for flock, count in zip(plan.flocks, map(plan.count_of, plan.placed), strict=True):
        bake = manifest.stored(flock)
        with_wings = int(plan.landers(flock).sum()) if plan.shares_wings(flock) else bake.count * plan.wings
        with_wings = count if plan.is_exact else with_wings
        shared = min(instances.BEATING_LOOPS if plan.format.is_cache else SHARED_LOOPS, count - with_wings)
        meshes = with_wings + shared
        if not plan.format.is_cache or _layout(plan) == "Skeletons":
            shapes = plan.wings * (with_wings * EXACT_SHAPE_KEYS + shared * SHARED_SHAPE_KEYS)
            total += shapes * samples * cost.weight
            if shares and _layout(plan) != "FBX":  # there, the weights belong to the mesh
                meshes = bool(with_wings) + bool(shared)
                shapes = plan.wings * (bool(with_wings) * EXACT_SHAPE_KEYS + bool(shared) * SHARED_SHAPE_KEYS)
        elif plan.format.is_instancer and shared and plan.wings:
            beats = wingbeat_of(bake.species).rate * flock.flock.look.wing_speed * frames / bake.fps
            bends = np.count_nonzero(np.abs(np.diff(plan.span.in_file(played_timing(flock)).take, 2)) > 1e-4)
            if not bends:  # steady loops share one mesh and its samples
                shapes, meshes = SHARED_POSES if shares else round((beats + 1) * LOOP), 1
            else:
                shapes = SHARED_POSES + shared * (int(bends) + 2) if shares else round(shared * beats * LOOP)
        else:
            shared = shared if shares or plan.format.is_instancer else count - with_wings
            meshes = with_wings + shared
            shapes = meshes * samples
        total += _vectors(flock, plan) * (shapes * cost.moving_vector + meshes * cost.still_vector)
        total += count * frames * cost.transform
    return total


def _vectors(flock: Object, plan: Plan) -> int:
    """Of one pose."""
    if flock.flock.look.source == "BUILT_IN":
        species, level = flock.flock.settings.species, plan.level_of(flock)
        sizes = [(built_in.vertex_count(species, level), built_in.corner_count(species, level), True)]
    else:
        parts = manifest.parts_of(manifest.required_bake(flock), "look")
        meshes = (part for part in parts if isinstance(part, Mesh) and part.polygons)
        sizes = [(len(mesh.vertices), len(mesh.loops), mesh.normals_domain == "POINT") for mesh in meshes]
    vertices, corners, is_smooth = max(sizes, default=(0, 0, True))
    if _layout(plan) == "USD" or not is_smooth:
        return vertices + corners
    return vertices * (1 + plan.format.is_instancer)
