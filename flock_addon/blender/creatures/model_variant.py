"""One of the artist's models, played, turned and fitted as a variant."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Object, Scene

from ...errors import FlockError
from ..as_rendered import viewport_warnings
from ..meshes import mesh_triangles
from ..pending import PendingData
from ..simulations import simulations_in
from ..stretching import playhead, stretched
from ..units import metres_per_unit
from . import axes, fitting, gaits, rhythm, root_motion, slots
from .choosing import Chooser, Excerpt
from .figure import Clues
from .joining import join_into
from .model_copy import ModelCopy
from .poses import HOPPER, LOOP, MAX_VERTICES, MOST_POINTS, Clip, Variant, set_positions
from .torso import Torso

HELD_SLOTS = ("glide", "bank_left", "bank_right", "flare")  # of which only the middle pose is used
CYCLE_SLOTS = ("walk", "run")  # of which one cycle is used
MOST_POSES = {"sit": 480}  # else twice LOOP; a clip has one for each frame, up to that
MOST_YAW = {"flyer": np.radians(2), "swimmer": np.radians(12), "walker": np.radians(6)}  # to each side in a cycle


def variant_of(
    scene: Scene, flock: Object, model: ModelCopy, room: int, pending: PendingData, scratch: PendingData
) -> Variant:
    """There is `room` for so many vertices."""
    settings, name = flock.flock.settings, f"{flock.name!r}: its model {model.name!r}"
    model.play_as_shown(playhead(scene))
    if not (count := sum(len(mesh.vertices) for _, mesh, _ in model.parts(playhead(scene)))):
        raise FlockError(f"{name} has no faces")
    if count > room:
        raise FlockError(
            f"{name} is too dense: it renders with {count:,} vertices, and all variants together may have "
            f"{MAX_VERTICES:,}"
        )
    chooser = Chooser(model, flock.flock.look, stretched(scene, scene.frame_start))
    # A walker with no Walk of its own plays what was picked as its Flap.
    slot = "walk" if slots.walks(flock) and (chooser.is_set("walk") or not chooser.is_set("flap")) else "flap"
    cycles = chooser.main_cycles(slot, slots.main_clip_words(flock))
    main = cycles[0] if cycles else chooser.still(slot, playhead(scene))
    title = model.repertoire.title(main.clip) if main.clip else ""
    model.play(main.clip)
    mesh = pending.mesh(f"{flock.name} {model.name}")
    join_into(mesh, model.parts(main.start), scratch)
    upright = _Upright(flock, model, main, slots.movement_of(flock, title), mesh_triangles(mesh), name)
    excerpts, torso = _other_excerpts(flock, chooser, main, slot), Torso(upright.beat, mesh_triangles(mesh))
    if slots.walks(flock) and len(cycles) > 1 and not (slots.is_gait(title) or chooser.is_set(slot)):
        shapes, lengths = [upright.shapes("walk", c) for c in cycles], [c.end - c.start for c in cycles]
        excerpts = {use: cycles[at] for use, at in gaits.sorted_out(shapes, lengths).items()} | excerpts
    others = {use: upright.shapes(use, excerpt) for use, excerpt in excerpts.items()}
    if slots.walks(flock):
        poses, strides = gaits.fitted({"walk": upright.beat} | others, torso, settings.radius)
    else:
        poses, stride = fitting.fitted(upright.beat, others, torso, settings.radius, upright.span_axes)
        strides = (1.0 if settings.radius * metres_per_unit(scene) < HOPPER else stride,) * 2
    set_positions(mesh, poses[Clip.GLIDE][0])
    stood = excerpts.get("sit") or excerpts.get("hang")
    seconds = max(stood.end - stood.start if stood else 1, 1) * scene.render.fps_base / scene.render.fps
    warnings = [f"{name} {fault}" for fault in _faults(scene, flock, model, slots.is_gait(title), poses[Clip.FLAP])]
    warnings += viewport_warnings(scene, model.originals, is_simplified=False)
    return Variant(mesh, poses, float(seconds), strides, tuple(warnings))


class _Upright:
    """Gives a model's shapes with the nose to −Y and the back to +Z. At first it must be playing the main clip."""

    def __init__(
        self, flock: Object, model: ModelCopy, main: Excerpt, movement: str, triangles: np.ndarray, name: str
    ) -> None:
        self.model, self.movement, self.name = model, movement, name
        self.span_axes = [1] if flock.flock.settings.species == "fish" else [0] if movement == "flyer" else [0, 1]
        no_width = FlockError(f"{name} has no width; check its scale, and Forward and Up")
        if not np.isfinite(beat := self._cycle(main)).all():
            raise no_width
        places, frames = model.landmarks(main.start)
        # A take may turn the model before its cycle starts.
        first = model.shapes(main.clip.frame_range[:1])[0] if main.clip else beat[0]
        angle = root_motion.turn_between(beat[0], first)
        beat, places = root_motion.yawed(beat, angle), [(part, root_motion.yawed(at, angle)) for part, at in places]
        self.turn = fitting.facing(*_axes_of(flock, Clues(beat[:LOOP], triangles, frames, places), movement))
        self.beat = root_motion.without_weaving(beat @ self.turn, MOST_YAW[movement])
        if (sizes := np.ptp(self.beat, axis=1))[:, self.span_axes].max() <= 1e-6 * sizes.max():
            raise no_width

    def shapes(self, slot: str, excerpt: Excerpt) -> np.ndarray:
        self.model.play(excerpt.clip)
        if slot in CYCLE_SLOTS:
            shapes = root_motion.without_weaving(self._cycle(excerpt) @ self.turn, MOST_YAW["walker"])
        else:
            shapes = self.model.shapes(_frames_of(excerpt, slot, self.beat.shape[1])) @ self.turn
        if shapes.shape[1] != self.beat.shape[1]:
            raise FlockError(f"{self.name} changes its number of vertices from clip to clip")
        ahead = shapes.mean(axis=0) if slot in CYCLE_SLOTS else shapes[0]
        return root_motion.yawed(shapes, root_motion.turn_between(ahead, self.beat.mean(axis=0)))

    def _cycle(self, cycle: Excerpt) -> np.ndarray:
        """Both ends are included."""
        if cycle.end == cycle.start:
            return self.model.shapes([cycle.start]).repeat(LOOP + 1, axis=0)
        return root_motion.without_turns(self.model.shapes(np.linspace(cycle.start, cycle.end, LOOP + 1)))


def _other_excerpts(flock: Object, chooser: Chooser, main: Excerpt, main_slot: str) -> dict[str, Excerpt]:
    wanted = dict(slots.slots_of(flock))
    if slots.walks(flock):
        del wanted["walk"]
        if main_slot == "flap" and not chooser.is_set("run"):  # the one clip that was picked serves every speed
            del wanted["run"]
    found = {
        slot: (chooser.cycle if slot in CYCLE_SLOTS else chooser.whole)(slot, words, main.clip)
        for slot, words in wanted.items()
    }
    return {slot: excerpt for slot, excerpt in found.items() if excerpt}


def _frames_of(excerpt: Excerpt, slot: str, vertices: int) -> np.ndarray:
    """Both ends are included."""
    first, last = excerpt.start, excerpt.end
    if slot in HELD_SLOTS:
        return np.array([(first + last) / 2])
    most = min(MOST_POSES.get(slot, 2 * LOOP), MOST_POINTS // vertices // 2)
    return np.linspace(first, last, 1 + max(min(round(last - first), most), LOOP) // 2 * 2)


def _axes_of(flock: Object, clues: Clues, movement: str) -> tuple[np.ndarray, np.ndarray]:
    forward, up = flock.flock.look.forward_axis, flock.flock.look.up_axis
    if forward != "AUTO":
        return fitting.chosen_axes(forward, up)
    return axes.find(clues, flock.flock.settings.species, movement, None if up == "AUTO" else fitting.axis(up))


def _faults(scene: Scene, flock: Object, model: ModelCopy, steps: bool, poses: np.ndarray) -> Iterator[str]:
    if rhythm.motion(poses[:LOOP]) <= rhythm.STILL and flock.flock.look.wing_speed:
        yield f"does not move. Give it a {'Walk' if slots.walks(flock) else 'Flap'} clip, or set Wing Speed to 0"
    for simulation in simulations_in(scene, model.originals):
        yield f"is moved by a simulation on {simulation.obj.name!r}, which Flock cannot play; bake that to shape keys"
    if steps and not slots.walks(flock):
        yield "walks, but its flock does not. Set Movement to Walker, or give it a Flap clip"
