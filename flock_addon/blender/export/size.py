"""The disk and the memory that a cache will take."""

import shutil
from pathlib import Path
from typing import NamedTuple

from bpy.types import Mesh, Object

from ...errors import FlockError
from ...memory import require_memory, require_room
from .. import manifest
from ..bake import instances
from ..creatures import built_in, old_files
from .formats import FORMATS, SUBFRAMES
from .plan import MOST_EXACT_BOIDS, Plan

LARGE_FILE_BYTES = 1e9
ADVICE = "Turn Wings off, bake fewer boids or frames, or use Alembic"


class Cost(NamedTuple):
    """In bytes, measured on the built-in creatures. A vector is a vertex's position or a corner's normal."""

    moving_vector: float  # in each sample
    still_vector: float  # once, with the faces and colours
    transform: float  # of a boid, on each frame


ALEMBIC, USD_BINARY, USD_TEXT, USD_MEMORY = Cost(12.5, 0, 50), Cost(12, 0, 130), Cost(42, 60, 250), Cost(14, 70, 400)


def size_warnings(plan: Plan, path: Path) -> list[str]:
    """Refuses a cache that the disk or the memory cannot hold."""
    if not path.parent.is_dir():
        raise FlockError(f"cannot write {path}: there is no such folder")
    if not plan.format.is_cache:
        return []
    is_usd = plan.format == FORMATS["USD"]
    subject = f"In {plan.format.label}, {plan.count:,} boids × {len(plan.span.frames):,} frames"
    advice = ADVICE if is_usd else "Turn Wings off, or bake fewer boids or frames"
    if is_usd:  # the exporter holds every boid's every frame until it saves
        require_memory(_bytes(plan, USD_MEMORY, shares=False), subject, advice)
    needed = file_bytes(plan, path)
    require_room(needed, shutil.disk_usage(path.parent).free, "disk", subject, advice)
    return [f"{subject} take about {needed / 1e9:,.1f} GB"] if needed > LARGE_FILE_BYTES else []


def file_bytes(plan: Plan, path: Path) -> float:
    if path.suffix.lower() == ".usda":
        return _bytes(plan, USD_TEXT, shares=False)
    return _bytes(plan, USD_BINARY if plan.format == FORMATS["USD"] else ALEMBIC, shares=True)


def _bytes(plan: Plan, cost: Cost, shares: bool) -> float:
    """A binary file stores a mesh that many boids share only once."""
    frames, total = len(plan.span.frames), 0.0
    samples = plan.wings * frames * (SUBFRAMES if plan.has_subframes else 1)
    for flock in plan.flocks:
        bake = manifest.stored(flock)
        is_shared = shares and bake.method == "INSTANCES" and plan.count > MOST_EXACT_BOIDS
        bodies = min(instances.BEATING_LOOPS, bake.count) if is_shared else bake.count
        total += bodies * _vectors(flock, plan) * (samples * cost.moving_vector + cost.still_vector)
        total += bake.count * frames * cost.transform
    return total


def _vectors(flock: Object, plan: Plan) -> int:
    """Alembic stores no normals for a smooth mesh."""
    meshes = [part for part in manifest.parts_of(manifest.bake_of(flock), "look") if isinstance(part, Mesh)]
    is_usd = plan.format == FORMATS["USD"]
    if flock.flock.look.source == "BUILT_IN" and not old_files.setting(flock, "use_classic"):
        species, level = flock.flock.settings.species, plan.level_of(flock)
        return built_in.vertex_count(species, level) + built_in.corner_count(species, level) * is_usd
    counts = (
        len(mesh.vertices) + len(mesh.loops) * (is_usd or mesh.normals_domain != "POINT")
        for mesh in meshes
        if mesh.polygons
    )
    return max(counts, default=0)
