"""The artist's own model as a creature."""

from collections.abc import Iterator
from functools import partial

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...errors import FlockError
from ...shot.bodies import BODIES
from ..as_rendered import as_rendered, viewport_warnings
from ..manifest import is_baked
from ..meshes import mesh_triangles
from ..pending import PendingData
from ..simulations import simulations_in
from ..sources import with_sources
from ..stretching import playhead, stretched
from ..units import metres_per_unit
from . import axes, clips, fitting, old_files, rhythm
from .joining import join_into
from .model_copy import ModelCopy, with_rigs
from .poses import HOPPER, LOOP, MAX_VERTICES, MOST_POINTS, Clip, Variant, set_positions
from .torso import Torso

DRAWN_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
RHYTHM_VERTICES = 1000
MOST_TRIED_CLIPS = 4
MAX_VARIANTS = 32
HELD_SLOTS = ("glide", "bank_left", "bank_right", "flare")  # of which only the middle pose is used
MOST_POSES = {"sit": 480}  # else twice LOOP; a clip has one for each frame, up to that


def build(scene: Scene, flock: Object, pending: PendingData) -> list[Variant]:
    look, groups = flock.flock.look, _groups(flock)
    forward = old_files.setting(flock, "forward_axis")
    if forward != "AUTO" and not np.cross(*fitting.chosen_axes(forward, look.up_axis)).any():
        raise FlockError(f"{flock.name!r}: the model's Forward and Up are on the same axis")
    players = clips.players_of(with_sources([obj for group in groups.values() for obj in group]))
    for clip in (getattr(look, f"{slot}_clip") for slot in ("flap", *_slots(flock))):
        if clip and not clips.fits(players, clip):
            raise FlockError(f"{flock.name!r}: the clip {clip.name!r} moves no part of the model")
    variants: list[Variant] = []
    for name, group in groups.items():
        with PendingData() as scratch:
            model = ModelCopy(scene, group, name, scratch)
            room = MAX_VERTICES - sum(len(variant.mesh.vertices) for variant in variants)
            with as_rendered(scene, list(model.copies.values())):
                variants.append(_variant(scene, flock, model, room, pending, scratch))
    return variants


def _groups(flock: Object) -> dict[str, list[Object]]:
    """The objects to draw for each variant, by its name."""
    look = flock.flock.look
    source = look.object if look.source == "OBJECT" else look.collection
    if not source:
        raise FlockError(f"{flock.name!r}: its model is missing; pick one under Creature, or choose Built-in")
    if look.source == "OBJECT":
        found = {source.name: _family(source)}
    else:
        found = {f"{source.name}/{child.name}": list(child.all_objects) for child in source.children}
        for obj in source.objects:
            inside = [mover for mover in with_rigs([obj]) if mover.name in source.objects]
            found.setdefault(inside[-1].name, []).append(obj)
    bone_shapes = {bone.custom_shape for obj in bpy.data.objects if obj.pose for bone in obj.pose.bones}
    groups = {}
    for name, objects in sorted(found.items()):
        if any(map(is_baked, objects)):
            raise FlockError(f"{flock.name!r}: its model {source.name!r} is part of a bake; use a duplicate of it")
        solid = [o for o in objects if (o.type in DRAWN_TYPES or o.instance_collection) and o not in bone_shapes]
        # Hidden parts stay out, unless the whole model is hidden to keep it out of the shot.
        if drawn := [obj for obj in solid if not obj.hide_render] or solid:
            groups[name] = drawn
    if not groups:
        raise FlockError(f"{flock.name!r}: its model {source.name!r} has no mesh")
    if len(groups) > MAX_VARIANTS:
        raise FlockError(f"{flock.name!r}: {source.name!r} holds {len(groups)} variants; the limit is {MAX_VARIANTS}")
    return groups


def _family(root: Object) -> list[Object]:
    """Its descendants, and whatever its armatures deform."""
    family = [root, *root.children_recursive]
    rigs = {obj for obj in family if obj.type == "ARMATURE"}
    skins = [obj for obj in bpy.data.objects if any(m.type == "ARMATURE" and m.object in rigs for m in obj.modifiers)]
    return list(dict.fromkeys(family + [skin for skin in skins if skin.users_collection]))


def _slots(flock: Object) -> dict[str, tuple[str, ...]]:
    return clips.CLASSIC_SLOTS if old_files.setting(flock, "use_classic") else clips.SLOTS


def _variant(
    scene: Scene, flock: Object, model: ModelCopy, room: int, pending: PendingData, scratch: PendingData
) -> Variant:
    look, settings, players = flock.flock.look, flock.flock.settings, list(model.players)
    name, slots = f"{flock.name!r}: its model {model.name!r}", _slots(flock)
    is_classic = old_files.setting(flock, "use_classic")
    picked = {
        slot: own for slot in ("flap", *slots) if (own := getattr(look, f"{slot}_clip")) and clips.fits(players, own)
    }
    found = {
        slot: own for slot, words in slots.items() if (own := picked.get(slot) or clips.for_slot(players, slot, words))
    }
    model.play_as_shown(playhead(scene))
    if not (count := sum(len(mesh.vertices) for _, mesh, _ in model.parts(playhead(scene)))):
        raise FlockError(f"{name} has no faces")
    if count > room:
        raise FlockError(
            f"{name} is too dense: it renders with {count:,} vertices, and all variants together may have "
            f"{MAX_VERTICES:,}"
        )
    flap_clip, beat = _wingbeat(scene, model, picked.get("flap"), list(found.values()))
    start, end = beat or ((flap_clip.frame_range[0] if flap_clip else playhead(scene),) * 2)
    mesh = pending.mesh(f"{flock.name} {model.name}")
    join_into(mesh, model.parts(start), scratch)
    places, frames = model.landmarks(start)
    flap = model.shapes(np.linspace(start, end, LOOP + 1) if beat else [start])
    others = {}
    for slot, clip in found.items():
        model.play(clip, clips.cast(players, clip, slots[slot], [flap_clip, *found.values()]))
        others[slot] = model.shapes(_frames_of(clip, slot, count, is_classic))
    if {shapes.shape[1] for shapes in (flap, *others.values())} != {len(mesh.vertices)}:
        raise FlockError(f"{name} changes its number of vertices from clip to clip")
    span_axis, clues = int(settings.species == "fish"), axes.Clues(flap[:LOOP], mesh_triangles(mesh), frames, places)
    turn = fitting.facing(*_axes_of(flock, clues))
    flap, others = flap @ turn, {slot: shapes @ turn for slot, shapes in others.items()}
    sizes = np.ptp(flap, axis=1)
    if not np.isfinite(flap).all() or sizes[:, span_axis].max() <= 1e-6 * sizes.max():
        raise FlockError(f"{name} has no width; check its scale, and Forward and Up")
    flap, torso = np.broadcast_to(flap, (LOOP + 1, *flap.shape[1:])), Torso(flap, mesh_triangles(mesh))
    poses, stride = fitting.fitted(flap, others, torso, settings.radius, span_axis, is_classic)
    set_positions(mesh, poses[Clip.GLIDE][0])
    stood = found.get("sit") or found.get("hang")
    seconds = max(np.ptp(stood.frame_range[:]) if stood else 1, 1) * scene.render.fps_base / scene.render.fps
    warnings = [f"{name} {fault}" for fault in _faults(scene, flock, model, flap_clip, poses[Clip.FLAP])]
    warnings += viewport_warnings(scene, model.originals, is_simplified=False)
    hops = settings.radius * metres_per_unit(scene) < HOPPER
    return Variant(mesh, poses, float(seconds), 1.0 if hops else stride, tuple(warnings))


def _frames_of(clip: Action, slot: str, vertices: int, is_classic: bool) -> np.ndarray:
    """Both ends are included."""
    first, last = np.array(clip.frame_range[:], float)
    if slot in HELD_SLOTS:
        return np.array([(first + last) / 2])
    most = min(MOST_POSES.get(slot, 2 * LOOP), MOST_POINTS // vertices // 2)
    return np.linspace(first, last, 1 + (LOOP if is_classic else max(min(round(last - first), most), LOOP) // 2 * 2))


def _axes_of(flock: Object, clues: axes.Clues) -> tuple[np.ndarray, np.ndarray]:
    forward, up = old_files.setting(flock, "forward_axis"), flock.flock.look.up_axis
    if forward != "AUTO" or not np.isfinite(clues.shapes).all():
        return fitting.chosen_axes("NEG_Y" if forward == "AUTO" else forward, up)
    return axes.find(clues, flock.flock.settings.species, None if up == "AUTO" else fitting.axis(up))


def _wingbeat(
    scene: Scene, model: ModelCopy, picked: Action | None, others: list[Action | None]
) -> tuple[Action | None, rhythm.Span | None]:
    """Its clip and the frames of one beat, as far as it has them. Leaves the model playing it."""
    players, shapes = list(model.players), partial(model.shapes, most_vertices=RHYTHM_VERTICES)

    def beat_in(clip: Action) -> rhythm.Span | None:
        model.play(clip, clips.cast(players, clip, clips.FLAP_WORDS, others))
        return rhythm.beat_in_clip(shapes, *clip.frame_range)

    tried = [picked] if picked else clips.candidates(players, model.carrier)[:MOST_TRIED_CLIPS]
    if not tried:
        return None, rhythm.beat_from(shapes, stretched(scene, scene.frame_start))
    for clip in tried:
        if beat := beat_in(clip):
            return clip, beat
    return tried[0], beat_in(tried[0]) if len(tried) > 1 else None


def _faults(scene: Scene, flock: Object, model: ModelCopy, clip: Action | None, poses: np.ndarray) -> Iterator[str]:
    settings = flock.flock.settings
    if rhythm.motion(poses[:LOOP]) <= rhythm.STILL and flock.flock.look.wing_speed:
        yield "does not move. Give it a Flap clip, or set Wing Speed to 0"
    for own in simulations_in(scene, model.originals):
        yield f"is moved by a simulation on {own.obj.name!r}, which Flock cannot play; bake that to shape keys"
    if BODIES[settings.body].on_ground or (clip and clips.is_named(clip, clips.WALK_WORDS)):
        height, feet = np.ptp(poses[:LOOP, :, 2]), -poses[:LOOP, :, 2].min()
        yield (
            f"walks, but is fitted like a flyer: as wide as the wingspan, so {height:.2f} m tall, and centred on the "
            f"boid, with its feet {feet:.2f} m below. The ground is {settings.radius:.2f} m below a walker"
        )
