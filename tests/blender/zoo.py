"""Animals as people publish them: rigged, in parts or with shape keys, and through glTF or FBX.

An animal is a dict of pieces, and faces −Y with its back to +Z. Each piece has a material of its name, which finds it
again in a bake. A motion gives the pieces' Euler angles for a number of turns of its cycle.
"""

from collections import namedtuple

import bpy
import numpy as np
from baked_scenes import go_to, vertices_of
from mathutils import Euler, Matrix

Piece = namedtuple("Piece", "parent start end first last")  # it turns about its start; each end has two radii
TAU = 2 * np.pi
LEGS = {"LegA": (1, -1), "LegB": (-1, -1), "LegC": (1, 1), "LegD": (-1, 1)}  # their sides and ends


def pair(parent, start, end, first, last):
    return {
        name: Piece(parent, np.multiply(start, (side, 1, 1)), np.multiply(end, (side, 1, 1)), first, last)
        for name, side in (("Left", 1), ("Right", -1))
    }


def swimmer(wide, tall, fluke, fins=0.3, dorsal=0.2, chord=0.08):
    def ring(share):
        return wide * share, tall * share

    return {
        "Body": Piece(None, (0, -0.5, 0), (0, 0, 0), ring(1), ring(0.9)),
        "Front": Piece("Body", (0, -0.5, 0), (0, -1, 0), ring(1), ring(0.35)),
        "Back": Piece("Body", (0, -0.2, 0), (0, -0.1, tall + dorsal), (0.01, 0.15), (0.005, 0.03)),
        "Waist": Piece("Body", (0, 0, 0), (0, 0.4, 0), ring(0.9), ring(0.6)),
        "Stem": Piece("Waist", (0, 0.4, 0), (0, 0.8, 0), ring(0.6), ring(0.2)),
        "Rear": Piece("Stem", (0, 0.8, 0), (0, 1.05, 0), ring(0.2), fluke),
        **pair("Body", (wide / 2, -0.45, -tall / 2), (fins, -0.35, -tall), (chord, 0.01), (0.03, 0.005)),
    }


def swimming(axis, bend=0.25, fins=0.0):
    def motion(turns):
        spine = enumerate(("Waist", "Stem", "Rear"))
        angles = {name: np.eye(3)[axis] * bend * np.sin(TAU * turns - at) for at, name in spine}
        return angles | flapping(fins)(turns)

    return motion


def flyer(span=1.0, chord=0.2, tail=(0.14, 0.01), neck=0.25, sweep=0.15):
    return {
        "Body": Piece(None, (0, -0.2, 0), (0, 0.3, 0), (0.1, 0.1), (0.05, 0.04)),
        "Front": Piece("Body", (0, -0.2, 0), (0, -0.2 - neck, 0.03), (0.08, 0.08), (0.03, 0.03)),
        "Back": Piece("Body", (0, 0, 0.05), (0, 0, 0.1), (0.02, 0.02), (0.02, 0.02)),
        "Rear": Piece("Body", (0, 0.3, 0), (0, 0.6, 0), (0.05, 0.02), tail),
        **pair("Body", (0.07, -0.05, 0.04), (span, sweep - 0.05, 0.04), (chord, 0.01), (chord / 2, 0.005)),
    }


def flapping(stroke=0.7, raised=0.0, folded=0.0):
    def motion(turns):
        angle = raised + stroke * np.sin(TAU * turns)
        return {"Left": (0, -angle, folded), "Right": (0, angle, -folded)}

    return motion


def walker(legs=0.8, head=(-1.1, 0.5), tail=(0.9, -0.3), wide=0.2, sprawl=0.0):
    hip = legs + 0.1
    return {
        "Body": Piece(None, (0, -0.6, hip), (0, 0.6, hip), (wide, wide), (wide, wide)),
        "Front": Piece("Body", (0, -0.55, hip), (0, head[0], hip + head[1]), (0.13, 0.13), (0.1, 0.1)),
        "Back": Piece("Body", (0, 0, hip), (0, 0, hip + wide), (0.03, 0.03), (0.03, 0.03)),
        "Rear": Piece("Body", (0, 0.6, hip), (0, tail[0], hip + tail[1]), (0.07, 0.07), (0.02, 0.02)),
        **{
            name: Piece("Body", (x * 0.14, y / 2, hip), (x * (0.14 + sprawl), y / 2, 0), (0.07, 0.07), (0.04, 0.04))
            for name, (x, y) in LEGS.items()
        },
    }


def stepping(swing=0.35, tail=0.0):
    """A leg goes back at a steady pace, and is lifted sideways while it goes forwards."""

    def motion(turns):
        angles = {"Rear": (tail, 0, 0)}
        for name, (side, end) in LEGS.items():
            turn = (turns + (side * end > 0) / 2) % 1
            lift = max(np.sin(TAU * (turn - 0.5)), 0)
            angles[name] = (swing * (1 - 4 * abs(turn - 0.5)), -side * 0.6 * lift, 0)
        return angles

    return motion


def looking(turns):
    return {"Front": (0, 0, 0.6 * np.sin(TAU * turns))}


def resting(turns):
    return flapping(0, folded=1.3)(0) | looking(turns)


ANIMALS = {
    "dolphin": ("swimmer", swimmer(0.16, 0.19, (0.26, 0.01)), swimming(0)),
    "whale": ("swimmer", swimmer(0.22, 0.2, (0.35, 0.01), fins=0.75, dorsal=0.02), swimming(0, 0.15, 0.2)),
    "ray": ("swimmer", swimmer(0.2, 0.05, (0.005, 0.005), 1.3, 0.01, 0.45), swimming(0, 0.02, 0.5)),
    "shark": ("swimmer", swimmer(0.15, 0.16, (0.01, 0.35), fins=0.5), swimming(2)),
    "flatfish": ("swimmer", swimmer(0.45, 0.04, (0.2, 0.01), dorsal=0.01), swimming(0, 0.15)),
    "angelfish": ("swimmer", swimmer(0.06, 0.7, (0.01, 0.3), fins=0.1, dorsal=0.4), swimming(2, 0.15)),
    "eel": ("swimmer", swimmer(0.04, 0.05, (0.005, 0.03), 0.05, 0.01, 0.02), swimming(2, 0.5)),
    "gull": ("flyer", flyer(), flapping(0.6, -0.15)),
    "stork": ("flyer", flyer(neck=0.7, tail=(0.03, 0.02), sweep=0), flapping()),
    "folded": ("flyer", flyer(span=0.6, chord=0.08), resting),
    "butterfly": ("flyer", flyer(0.7, 0.5, (0.02, 0.02), 0.1, -0.1), flapping(0.6, 0.8)),
    "dragonfly": ("flyer", flyer(0.6, 0.07, (0.02, 0.02), 0.1, -0.05), flapping(0.3)),
    "horse": ("walker", walker(), stepping()),
    "fox": ("walker", walker(0.4, (-1.0, 0.15), (1.4, 0.1), 0.16), stepping()),
    "deer": ("walker", walker(1.2, (-0.8, 1.4), (0.7, 0.1)), stepping(0.25)),
    "squirrel": ("walker", walker(0.3, (-0.9, 0), (0.9, 1.2)), stepping()),
    "lizard": ("walker", walker(0.15, (-1.0, 0), (2.6, -0.15), 0.12, sprawl=0.1), stepping(0.5)),
}


def cycle(motion, frames=24, turns=1):
    """A clip: the angles on each of its frames."""
    return [motion(frame / frames) for frame in range(round(frames * turns) + 1)]


def take(*clips):
    """One after the other, with six frames to get from each to the next."""
    frames = list(clips[0])
    for clip in clips[1:]:
        last, names = frames[-1], {*frames[-1], *clip[0]}
        for share in np.arange(1, 6) / 6:
            ends = {name: np.array([pose.get(name, (0, 0, 0)) for pose in (last, clip[0])]) for name in names}
            frames.append({name: (1 - share, share) @ angles for name, angles in ends.items()})
        frames += clip
    return frames


def build(pieces, clips, form="rig"):
    """Returns its top object. Each clip is in an NLA track, and the first is active. "Way" moves the whole body."""
    top = _link("Animal", bpy.data.armatures.new("Animal") if form == "rig" else None)
    {"rig": _rigged, "parts": _in_parts, "keys": _shape_keyed}[form](top, pieces, clips)
    return top


def through(suffix, folder):
    """Exports the scene, and imports it into an empty one. Returns the top object."""
    path = str(folder / f"animal.{suffix}")
    if suffix == "glb":
        bpy.ops.export_scene.gltf(filepath=path)
    else:
        is_rigged = bool(bpy.data.armatures)
        bpy.ops.export_scene.fbx(filepath=path, bake_anim_use_nla_strips=False, bake_anim_use_all_actions=is_rigged)
    bpy.ops.wm.read_homefile(use_empty=True)
    (bpy.ops.import_scene.gltf if suffix == "glb" else bpy.ops.import_scene.fbx)(filepath=path)
    return max(bpy.context.scene.objects, key=lambda obj: len(obj.children_recursive))


def pieces_on(frames, boid):
    """The vertices of each piece of a baked boid, on its own axes: frames × vertices × 3."""
    mesh, members = boid.data, {}
    for face in mesh.polygons:
        members.setdefault(mesh.materials[face.material_index].name.split(".")[0], set()).update(face.vertices)
    shapes = np.array([vertices_of(boid.evaluated_get(go_to(frame)).data) for frame in frames])
    return {name: shapes[:, sorted(vertices)] for name, vertices in members.items()}


def _link(name, data=None, parent=None):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    obj.parent = parent
    return obj


def _tube(piece):
    along = np.subtract(piece.end, piece.start) / np.linalg.norm(np.subtract(piece.end, piece.start))
    across = np.eye(3)[int(abs(along[0]) > 0.7)]
    ring = np.array([np.cos(TAU * np.arange(8) / 8), np.sin(TAU * np.arange(8) / 8)]).T
    ends = ((piece.start, piece.first), (piece.end, piece.last))
    return np.concatenate([centre + ring * radii @ [across, np.cross(along, across)] for centre, radii in ends])


def _mesh(pieces, origin=(0, 0, 0)):
    mesh = bpy.data.meshes.new("Skin")
    faces = [*([k, (k + 1) % 8, 8 + (k + 1) % 8, 8 + k] for k in range(8)), range(7, -1, -1), range(8, 16)]
    points = np.concatenate([_tube(piece) for piece in pieces.values()]) - origin
    mesh.from_pydata(points.tolist(), [], [[16 * at + k for k in face] for at in range(len(pieces)) for face in faces])
    for name in pieces:
        mesh.materials.append(bpy.data.materials.new(name))
    mesh.polygons.foreach_set("material_index", np.arange(len(pieces), dtype=np.int32).repeat(len(faces)))
    return mesh


def _key(joints, clip):
    for name, joint in joints.items():
        home = joint.location.copy()
        for frame, pose in enumerate(clip, 1):
            if any(name in other for other in clip):
                joint.rotation_euler = pose.get(name, (0, 0, 0))
                joint.keyframe_insert("rotation_euler", frame=frame)
            if name == "Body" and "Way" in pose:
                joint.location = np.add(home, pose["Way"])
                joint.keyframe_insert("location", frame=frame)
        joint.location, joint.rotation_euler = home, (0, 0, 0)


def _stash(player, track_name, name):
    if (animation := player.animation_data) and (action := animation.action):
        action.name, track = name, animation.nla_tracks.new()
        track.strips.new(track_name, 1, action)
        track.name, track.mute, animation.action = track_name, True, None


def _show_first(player):
    if animation := player.animation_data:
        animation.action = animation.nla_tracks[0].strips[0].action


def _rigged(rig, pieces, clips):
    bpy.context.view_layer.objects.active, skin = rig, _link("Skin", _mesh(pieces), rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for at, (name, piece) in enumerate(pieces.items()):
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail = piece.start, np.add(piece.start, (0, 0.1, 0))
        bone.parent = rig.data.edit_bones.get(piece.parent or "")
        skin.vertex_groups.new(name=name).add(range(16 * at, 16 * at + 16), 1, "REPLACE")
    bpy.ops.object.mode_set(mode="OBJECT")
    skin.modifiers.new("Rig", "ARMATURE").object = rig
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
    for name, clip in clips.items():
        _key(rig.pose.bones, clip)
        _stash(rig, name, name)
    _show_first(rig)


def _in_parts(top, pieces, clips):
    parts = {}
    for name, piece in pieces.items():
        parts[name] = _link(name, _mesh({name: piece}, piece.start), parts.get(piece.parent, top))
        parts[name].location = np.subtract(piece.start, pieces[piece.parent].start if piece.parent else 0)
    for name, clip in clips.items():
        _key(parts, clip)
        for part in parts.values():
            _stash(part, name, f"{name}_{part.name}")
    for part in parts.values():
        _show_first(part)


def _shape_keyed(top, pieces, clips):
    """A shape key for each frame."""
    skin = _link("Skin", _mesh(pieces), top)
    skin.shape_key_add()
    for name, clip in clips.items():
        for frame, pose in enumerate(clip, 1):
            matrices, points = {None: Matrix.Translation(pose.get("Way", (0, 0, 0)))}, []
            for joint, piece in pieces.items():
                pivot, turn = Matrix.Translation(piece.start), Euler(pose.get(joint, (0, 0, 0))).to_matrix().to_4x4()
                matrices[joint] = matrices[piece.parent] @ pivot @ turn @ pivot.inverted()
                points.append(_tube(piece) @ np.array(matrices[joint])[:3, :3].T + matrices[joint].translation[:])
            key = skin.shape_key_add(from_mix=False)
            key.data.foreach_set("co", np.float32(points).ravel())
            for key.value, at in ((1, frame), (0, frame - 1), (0, frame + 1)):
                if 1 <= at <= len(clip):
                    key.keyframe_insert("value", frame=at)
        _stash(skin.data.shape_keys, name, name)
    _show_first(skin.data.shape_keys)
