"""A bake's followers as its manifest lists them, and putting new ones in their place."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Mesh, NodeTree, Object, Scene

from ....shot.flocks import MAX_BOIDS
from ... import manifest
from ...attributes import read_attribute, write_attribute
from ...creatures.asset import FINE_STEPS
from ...pending import PendingData
from .. import edits, store, unsharing
from ..info import INSTANCER
from ..instances import HIDDEN, MODIFIER, boids_of
from ..lock import locking_scene
from . import placement
from .player import COUNT, IN_VIEWPORT, LAST_RANK, MOST_FINELY_BLURRED, set_count

CHUNKS, REACH, EDGE = "followed_flight", "followers_reach", "followers_edge"
OWN_STEPS = "flock_motion_steps"


class Followers(NamedTuple):
    guides: Mesh
    tree: NodeTree
    chunks: list[Object]  # the flight that they follow
    reach: list[Object]
    edge: list[Object]  # none in a bake whose followers are not mirrored

    def samples(self) -> Iterator[np.ndarray]:
        """The measured reach of the followers, frame by frame."""
        reach, edge = (store.read(chunks, len(self.guides.vertices), "positions") for chunks in (self.reach, self.edge))
        return (np.concatenate([sample, next(edge, 0 * sample)], axis=1) for sample in reach)


class Drafted(NamedTuple):
    followers: Followers
    delta: np.ndarray  # the Delta Location that their guides' stored positions leave out
    keeps_parent: bool  # under a lock
    pending: PendingData


def object_of(bake: Collection | None) -> Object | None:
    """The object that shows the followers; None if the artist has deleted it."""
    objects = manifest.parts_of(bake, manifest.FOLLOWERS_OBJECT) if bake else []
    return next((obj for obj in objects if obj.users_collection), None)


def followers_of(bake: Collection | None) -> Followers | None:
    obj = object_of(bake)
    if not bake or not obj or not (tree := getattr(obj.modifiers.get(MODIFIER), "node_group", None)):
        return None
    stored = (manifest.parts_of(bake, kind) for kind in (CHUNKS, REACH, EDGE))
    return Followers(obj.data, tree, *stored) if COUNT in tree.nodes else None


def stay_deleted(scene: Scene, flock: Object) -> bool:
    """Followers whose object the artist has deleted come back, but not into locked frames."""
    bake = manifest.bake_of(flock)
    return bool(bake and manifest.is_local(bake) and not object_of(bake) and locking_scene(scene))


def count_in(bake: Collection | None) -> int:
    """How many followers are rendered."""
    if not (followers := followers_of(bake)):
        return 0
    nodes = (followers.tree.nodes.get(name) for name in (COUNT, LAST_RANK))
    each, with_one_more = (round(node.outputs[0].default_value) if node else 0 for node in nodes)
    return each * len(followers.guides.vertices) + with_one_more


def are_wanted(flock: Object) -> bool:
    return bool(flock.flock.settings.followers or manifest.stored(flock).filled_in)


def parts_of(bake: Collection) -> list[Any]:
    """The followers' data-blocks, and their object if it has been deleted from the scene."""
    deleted = (obj for obj in manifest.parts_of(bake, manifest.FOLLOWERS_OBJECT) if not obj.users_collection)
    return [*deleted, *manifest.parts_of(bake, manifest.FOLLOWERS)]


def install(flock: Object, bake: Collection, obj: Object | None, draft: Drafted) -> None:
    """The object that showed the last followers is used again, with all that the artist has set on it."""
    boids, drafted, pending = manifest.live_objects_of(bake), draft.followers, draft.pending
    keeps_parent = draft.keeps_parent
    if not obj or not manifest.is_local(obj):
        keeps_parent = False
        obj = bpy.data.objects.new(f"{flock.name[:40]} Followers", drafted.guides)
        obj[manifest.MEMBER] = ""
        edits.copy_render_settings(edits.Edits(boids.values()).typical, obj)
        bake.objects.link(obj)
    obj.data = drafted.guides
    (obj.modifiers.get(MODIFIER) or obj.modifiers.new(MODIFIER, "NODES")).node_group = drafted.tree
    placement.place(obj, boids, draft.delta, keeps_parent)
    listed: dict[str, list[Any]] = {
        manifest.FOLLOWERS_OBJECT: [obj],
        CHUNKS: drafted.chunks,
        REACH: drafted.reach,
        EDGE: drafted.edge,
    }
    for kind, blocks in (listed | {manifest.FOLLOWERS: pending.hand_over()}).items():
        manifest.set_parts(bake, kind, blocks)


def forget(bake: Collection) -> None:
    for kind in (manifest.FOLLOWERS_OBJECT, manifest.FOLLOWERS, CHUNKS, REACH, EDGE):
        bake[manifest.MANIFEST].pop(kind, None)


def show_counts(flock: Object, bake: Collection) -> None:
    unsharing.unshare_bake(bake)
    if followers := followers_of(bake):
        guides = len(followers.guides.vertices)
        count = guides + manifest.stored(flock).filled_in
        drawn = count * min(1 + flock.flock.settings.followers, max(MAX_BOIDS // count, 1))
        set_count(followers.tree, *divmod(drawn - guides, guides))
        followers.tree.nodes[IN_VIEWPORT].outputs[0].default_value = flock.flock.look.viewport_followers
    set_blur(bake)


def set_blur(bake: Collection) -> None:
    """Cycles works out all followers at each step of their guides, too. Only exact wings are worth that."""
    steps = FINE_STEPS if count_in(bake) <= MOST_FINELY_BLURRED else 1
    if obj := object_of(bake):
        _blur(obj, steps, made_with=1)
    for key, guide in manifest.live_objects_of(bake).items():
        is_exact = key != INSTANCER or read_attribute(guide.data, "flock_exact", bool).any()
        _blur(guide, FINE_STEPS if is_exact else steps, made_with=FINE_STEPS)


def _blur(obj: Any, steps: int, made_with: int) -> None:
    """Sets the motion blur steps, unless the artist has changed them."""
    if hasattr(obj, "cycles") and obj.get(OWN_STEPS, made_with) == obj.cycles.motion_steps != steps:
        obj.cycles.motion_steps = obj[OWN_STEPS] = steps


def hide(bake: Collection, columns: list[int]) -> None:
    """Hides the followers of the guides in these columns."""
    if followers := followers_of(bake):
        write_attribute(followers.guides, HIDDEN, "BOOLEAN", np.isin(boids_of(followers.guides)[0], columns))
        followers.guides.update()


def dwindle(bake: Collection) -> bool:
    """Whether followers fade out, which they do when their guide lands."""
    followers = followers_of(bake)
    return bool(followers and store.has_landings(followers.chunks))
