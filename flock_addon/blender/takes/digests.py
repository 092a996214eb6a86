"""Digests of Blender data as the artist authored it: the same on any frame, under any name, selected or not."""

import hashlib
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Collection, FCurve, Mesh, NodeTree, Object

from .. import manifest, versions

# What Blender keeps for its own windows, works out for itself, or needs only to draw.
IGNORED = {
    "rna_type", "name", "active", "is_active", "use_pin_to_last", "show_expanded", "show_render", "show_in_editmode",
    "show_on_cage", "persistent_uid", "is_override_data", "material", "materials", "bakes", "panels", "node_warnings",
    "point_cache", "hide", "custom_shape", "color", "matrix", "matrix_basis", "flock", "animation_data",
    "parent", "child", "children", "wingspan", "followers",
}  # fmt: skip
IGNORED_PREFIXES = ("active_", "select", "open_", "ui_", "lock_", "bl_", "texspace")
OBJECT = (
    "location", "rotation_mode", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale",
    "delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale", "parent", "parent_type",
    "parent_bone", "constraints", "modifiers", "pose", "instance_type", "instance_collection", "field",
)  # fmt: skip
MESH = {"position": ("vector", 3), ".corner_vert": ("value", 1), ".edge_verts": ("value", 2)}
LOOKS = ("hide_", "color", "show_", "flock.look")
OF_FLOCK = ("flock.settings", "flock.weights")
PLAIN_BLOCKS = (
    bpy.types.Curve, bpy.types.Lattice, bpy.types.MetaBall, bpy.types.CacheFile, bpy.types.Texture,
    bpy.types.ParticleSettings,
)  # fmt: skip
DEEPEST = 6


def digest(value: Any) -> str:
    return hashlib.sha1(value if isinstance(value, bytes) else repr(value).encode()).hexdigest()


class Digests:
    """Each block is read once, with all that it depends on."""

    def __init__(self, defaults: dict[tuple[str, str], Any] | None = None) -> None:
        self._defaults = defaults or {}  # of another Blender or Flock, by type and name
        self._known: dict[ID, str] = {}
        self._keyed: dict[ID, set[tuple[str, int]]] = {}
        self._names: dict[type, list[str]] = {}

    def of(self, block: ID) -> str:
        if block not in self._known:
            self._known[block] = ""  # for whatever depends on it in turn
            self._known[block] = digest(self._block(block))
        return self._known[block]

    def _block(self, block: Any) -> Any:
        if isinstance(block, Object):
            if manifest.is_baked(block):
                return "baked"
            inverse = [row[:] for row in block.matrix_parent_inverse[:]] if block.parent else None
            shape = self.of(block.data) if block.data and block.type not in ("CAMERA", "LIGHT") else None
            content: Any = self.values(block, OBJECT), inverse, shape
            content += _render_differences(block) + _weights(block)
        elif isinstance(block, Mesh):
            arrays = [
                _array(block.attributes[name].data, *how) for name, how in MESH.items() if name in block.attributes
            ]
            content = arrays, self.values(block, ["shape_keys"])
        elif isinstance(block, Collection):
            return sorted(map(self.of, block.all_objects)), block.instance_offset[:]
        elif isinstance(block, NodeTree):
            content = self._nodes(block)
        elif isinstance(block, bpy.types.Key):
            shapes = [(_array(k.data, "co", 3), self.values(k, ["value", "mute"])) for k in block.key_blocks]
            content = shapes, self.values(block, ["eval_time", "use_relative"])
        elif isinstance(block, bpy.types.Armature):
            content = [_array(block.bones, "matrix_local", 16), block.pose_position]
        elif isinstance(block, PLAIN_BLOCKS):
            content = self.values(block)
        else:
            return None
        return content, self.animation(block)

    def values(self, struct: Any, names: Any = None, depth: int = 0) -> list[tuple[str, Any]]:
        """The properties that are neither keyed nor at their default, so that a new property changes no digest."""
        keyed, found = self._keyed_in(struct.id_data), []
        for name in self._names_of(struct) if names is None else names:
            about, value = struct.bl_rna.properties[name], getattr(struct, name)
            if about.type == "POINTER":
                value = value and (self.of(value) if isinstance(value, ID) else self._inner(value, depth))
            elif about.type == "COLLECTION":
                value = [self.of(item) if isinstance(item, ID) else self._inner(item, depth) for item in value]
            else:
                default = self._defaults.get((struct.bl_rna.identifier, name)) if self._defaults else None
                value = _plain(about, value, default, keyed, _path(struct, name) if keyed else "")
            if value is not None and value != []:
                found.append((name, value))
        return found

    def _inner(self, struct: Any, depth: int) -> Any:
        if (
            struct is None
            or depth > DEEPEST
            or isinstance(struct, bpy.types.Bone)
            or getattr(struct, "type", "") == "NONE"
        ):
            return None
        values = self.values(struct, depth=depth + 1)
        if isinstance(struct, bpy.types.NodesModifier) and not versions.HAS_TYPED_INPUTS:
            keyed = {path for path, _ in self._keyed_in(struct.id_data)}
            inputs = ((key, value) for key, value in struct.items() if f'{struct.path_from_id()}["{key}"]' not in keyed)
            values += [(key, self._loose(value)) for key, value in inputs]
        return values

    def _loose(self, value: Any) -> Any:
        if isinstance(value, ID):
            return self.of(value)
        if isinstance(value, int | float):
            return float(value)  # reopening may turn a 0 into False
        return value.to_list() if hasattr(value, "to_list") else value if isinstance(value, str) else None

    def _names_of(self, struct: Any) -> list[str]:
        kind = type(struct)
        if kind not in self._names:
            base = ID if isinstance(struct, ID) else bpy.types.Node if isinstance(struct, bpy.types.Node) else None
            common = base.bl_rna.properties if base else ()
            self._names[kind] = [
                name
                for name, about in struct.bl_rna.properties.items()
                if name not in IGNORED and name not in common and not name.startswith(IGNORED_PREFIXES)
                and (not about.is_readonly or about.type in ("POINTER", "COLLECTION"))
            ]  # fmt: skip
        return self._names[kind]

    def _nodes(self, tree: NodeTree) -> Any:
        def digest_of(node: Any) -> str:
            sockets = [socket for socket in (*node.inputs, *node.outputs) if hasattr(socket, "default_value")]
            return digest(
                (node.bl_idname, node.mute, self.values(node), [self.values(s, ["default_value"]) for s in sockets])
            )

        nodes = {node: digest_of(node) for node in tree.nodes if node.type != "FRAME"}
        ends = (
            (link.from_node, link.from_socket, link.to_node, link.to_socket) for link in tree.links if not link.is_muted
        )
        return sorted(nodes.values()), sorted((nodes[a], b.identifier, nodes[c], d.identifier) for a, b, c, d in ends)

    def _keyed_in(self, block: ID) -> set[tuple[str, int]]:
        if block not in self._keyed:
            self._keyed[block] = {(curve.data_path, curve.array_index) for curve in playing_curves(block)}
        return self._keyed[block]

    def animation(self, block: ID, of_flock: bool = False) -> Any:
        """The block's keys: those of a flock's settings and weights with `of_flock`, and the others without."""
        if not (curves := [c for c in playing_curves(block) if c.data_path.startswith(OF_FLOCK) == of_flock]):
            return None
        timing = ("frame_start", "frame_end", "action_frame_start", "scale", "repeat", "blend_type", "use_reverse")
        return sorted(map(self._curve, curves)), [[getattr(strip, n) for n in timing] for strip in _strips(block)]

    def _curve(self, curve: FCurve) -> str:
        points, driver = curve.keyframe_points, curve.driver
        parts = ("co", 2), ("handle_left", 2), ("handle_right", 2), ("interpolation", 1), ("easing", 1)
        shape = [_array(points, *part) for part in parts], curve.extrapolation
        # A path may hold the name of a modifier, a bone or a shape key.
        what = curve.data_path.rpartition("]")[2], curve.array_index
        targets = (
            [self._target(target) for variable in driver.variables for target in variable.targets] if driver else []
        )
        return digest(
            (
                what,
                shape,
                [self.values(modifier) for modifier in curve.modifiers],
                driver and driver.expression,
                targets,
            )
        )

    def _target(self, target: Any) -> Any:
        block, path, value = target.id, target.data_path, None
        if block and path.endswith('"]') and path not in {keyed for keyed, _ in self._keyed_in(block)}:
            with suppress(ValueError):  # a custom property that is gone
                value = self._loose(block.path_resolve(path))
        return block and self.of(block), target.transform_type, value


def _render_differences(obj: Object) -> tuple[Any, ...]:
    """How the object's render differs from the viewport. Empty if it does not, so stored digests still match."""
    members = obj.instance_collection.all_objects if obj.instance_collection else ()
    switches = [modifier.show_render == modifier.show_viewport for modifier in obj.modifiers]
    hidden = [member.hide_render for member in members if member.type in ("MESH", "CURVE", "SURFACE", "FONT", "META")]
    marks = [member.flock.is_obstacle and not obj.flock.is_obstacle for member in members]
    return () if all(switches) and not any(hidden + marks) else (switches, hidden, marks)


def _weights(obj: Any) -> tuple[str, ...]:
    """A digest of the object's vertex groups, if a modifier may read them."""
    if obj.type != "MESH" or not (obj.vertex_groups and obj.modifiers):
        return ()
    weights = [(vertex.index, entry.group, entry.weight) for vertex in obj.data.vertices for entry in vertex.groups]
    return (digest(np.array(weights, np.float32).tobytes()),)


def _strips(block: Any) -> list[Any]:
    tracks = block.animation_data.nla_tracks if getattr(block, "animation_data", None) else ()
    return [strip for track in tracks if not track.mute for strip in track.strips if strip.action and not strip.mute]


def playing_curves(block: Any) -> list[FCurve]:
    if not getattr(block, "animation_data", None):
        return []
    curves = [*versions.curves_of(block), *block.animation_data.drivers]
    for strip in _strips(block):
        curves += [
            c
            for slot, in_slot in versions.curves_by_slot(strip.action)
            if slot == versions.slot_of(strip)
            for c in in_slot
        ]
    return [curve for curve in curves if not curve.mute and not curve.data_path.startswith(LOOKS)]


def _path(struct: Any, name: str) -> str:
    try:
        return struct.path_from_id(name)
    except ValueError:  # Blender knows no path to it, so it cannot be keyed
        return ""


def _plain(about: Any, value: Any, old_default: Any, keyed: set[tuple[str, int]], path: str) -> Any:
    if getattr(about, "is_array", False):
        if about.array_dimensions[1]:
            return np.array(value).tolist()
        parts = enumerate(zip(value, about.default_array, strict=False))
        return [(at, part) for at, (part, default) in parts if part != default and (path, at) not in keyed]
    if isinstance(value, set):
        return sorted(value)
    if about.type == "STRING" and about.subtype in ("FILE_PATH", "DIR_PATH"):
        return bpy.path.basename(value) or None  # saving makes the folders relative
    has_default = about.identifier not in ("default_value", "value")  # a menu's cannot be asked for
    return (
        None
        if (path, 0) in keyed or (has_default and value == (about.default if old_default is None else old_default))
        else value
    )


def _array(items: Any, name: str, width: int) -> str:
    is_real = name.startswith(("co", "vector", "handle", "matrix"))
    values = np.empty(len(items) * width, np.float32 if is_real else np.int32)
    items.foreach_get(name, values)
    return digest(values.tobytes())
