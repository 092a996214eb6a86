"""FBX: a model for each boid, a copy of the mesh for each wingbeat, and one take that moves them all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import numpy as np

from ...spatial import quaternions
from ...take import Job
from .bodies import MorphingGroup, MorphingWriter
from .fbx_file import Document, Record, array, double, integer, long, text, text_in
from .tracks import LOCATION, ROTATION, matrices_of, needed_keys, scale_keys

TAKE = "Flight"
TICKS = 46_186_158_000  # in a second
# A model's transform takes Blender's axes and metres to the file's: Y up, and centimetres.
TO_FILE = 100 * np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
SCENE, OBJECT_LINK, PROPERTY_LINK = long(0), text("OO"), text("OP")
MOVES = {"Lcl Translation": "T", "Lcl Rotation": "R", "Lcl Scaling": "S"}
# Every key is linear. These are the values that Blender's exporter writes.
KEY_VERSION = Record(b"KeyVer", [integer(4008)])
KEY_KIND = (
    Record(b"KeyAttrFlags", [array([1 << 2 | 1 << 8 | 1 << 13 | 1 << 14], "<i4")]),
    Record(b"KeyAttrDataFloat", [array([0, 0, 9.419963346924634e-30, 0], "<f4")]),
)


class FbxWriter(MorphingWriter):
    def adding_boids(self, bodies: Path, path: Path) -> Job[None]:
        scene = _Scene(Document(bodies), self.source.plan.span.file_frames, self.source.fps)
        for done, _ in enumerate(boid for each in self.groups for boid in self._adding(scene, each)):
            yield done / self.source.plan.count
        scene.save(path)

    def _adding(self, scene: "_Scene", morphing: MorphingGroup) -> Iterator[None]:
        (group, body, morphs), cast = morphing, morphing.group.cast
        template = scene.models[body.name]
        (mesh,) = (part for part in scene.parts[template.values[0]] if part.name == b"Geometry")
        meshes: dict[int, bytes] = {}
        # Angles that are a whole frame apart can swing wide between, so a small flock gets more.
        frames = cast.subframes if self.source.plan.is_exact else cast.frames
        for name, track, beat in zip(group.names, group.tracks, group.beats.tolist(), strict=True):
            times, scales = scale_keys(cast.frames, track)
            moves = [
                (cast.frames, track[:, LOCATION] @ TO_FILE.T),
                (frames, _angles(np.array([np.interp(frames, cast.frames, part) for part in track[:, ROTATION].T]))),
                (times, 100 * scales),
            ]
            model = scene.add_model(template, name, moves)
            if (number := beat if morphs.shapes else 0) not in meshes:
                weights = dict(zip(morphs.shapes, morphs.weights[beat].T, strict=True)) if morphs.shapes else {}
                meshes[number] = scene.add_mesh(mesh, cast.subframes, weights)
                if weights:
                    scene.add_bind_pose(name, model, track[0])
            scene.link(meshes[number], model)
            for material in (part for part in scene.parts[template.values[0]] if part is not mesh):
                scene.link(material.values[0], model)
            yield


def _angles(turns: np.ndarray) -> np.ndarray:
    """Frames × XYZ Euler angles in degrees, with no jumps, for 4 × frames of quaternions."""
    matrix = np.tensordot(TO_FILE, quaternions.matrix_of(quaternions.normalised(turns)), 1)
    (xx, xy, xz), (yx, yy, yz), (zx, _, _) = matrix
    # X comes from what is left after Z, so the two agree even where Y is a right angle and Z could be anything.
    z = np.arctan2(yx, xx)
    x = np.arctan2(np.sin(z) * xz - np.cos(z) * yz, np.cos(z) * yy - np.sin(z) * xy)
    angles = np.array([x, np.arctan2(-zx, np.hypot(xx, yx)), z]).T
    same = np.pi + angles * (1, -1, 1)  # the other angles of each rotation
    stays, swaps = (np.cos(each[1:] - angles[:-1]).sum(axis=1) for each in (angles, same))
    is_swapped = np.r_[0, np.cumsum(swaps > stays) % 2][:, None]
    angles = np.where(is_swapped, same, angles)
    angles[1:] -= 2 * np.pi * np.rint(np.diff(angles, axis=0) / (2 * np.pi)).cumsum(axis=0)
    return np.degrees(angles)


class _Scene:
    """The file's models and meshes are taken out, and serve as templates."""

    def __init__(self, document: Document, frames: np.ndarray, fps: float) -> None:
        self.document, self.root, self.fps = document, Record(b"", (), document.records), fps
        objects = {record.values[0]: record for record in self.root.child(b"Objects").children}
        self.models = {_name_of(record): record for record in objects.values() if record.name == b"Model"}
        kept = {
            key for key, record in objects.items() if record.name not in (b"Model", b"Geometry", b"Deformer", b"Pose")
        }
        self.objects, self.links = [record for key, record in objects.items() if key in kept], []
        self.parts: dict[bytes, list[Record]] = defaultdict(list)
        for link in self.root.child(b"Connections").children:
            self.parts[link.values[2]].append(objects[link.values[1]])
            self.links += [link] * (link.values[2] in kept)
        self._ids = (key for key in map(long, count(1000)) if key not in objects)
        self.span = [long(tick) for tick in self._ticks(frames[[0, -1]]).tolist()]
        ends = zip(("LocalStart", "LocalStop", "ReferenceStart", "ReferenceStop"), self.span * 2, strict=True)
        times = Record(b"Properties70", (), [_property(name, "KTime", "Time", "", end) for name, end in ends])
        stack = self._add(b"AnimationStack", TAKE, "AnimStack", "", [times])
        self.layer = self._add(b"AnimationLayer", TAKE, "AnimLayer", "", [])
        self.link(self.layer, stack)

    def link(self, part: bytes, owner: bytes, name: str = "") -> None:
        values = [PROPERTY_LINK, part, owner, text(name)] if name else [OBJECT_LINK, part, owner]
        self.links.append(Record(b"C", values))

    def add_model(self, template: Record, name: str, moves: list[tuple[np.ndarray, np.ndarray]]) -> bytes:
        """Each of MOVES is some frames, and three values on each."""
        firsts = (map(double, values[0].tolist()) for _, values in moves)
        placing = [_property(move, move, "", "A+", *first) for move, first in zip(MOVES, firsts, strict=True)]
        old = template.child(b"Properties70")
        rest = [each for each in old.children if text_in(each.values[0]) not in MOVES]
        children = [old._replace(children=placing + rest) if each is old else each for each in template.children]
        self.link(model := self._add(b"Model", name, "Model", "Mesh", children), SCENE)
        for (move, label), (frames, values) in zip(MOVES.items(), moves, strict=True):
            self._animate(model, move, label, frames, dict(zip("XYZ", values.T, strict=True)))
        return model

    def add_mesh(self, template: Record, frames: np.ndarray, weights: dict[str, np.ndarray]) -> bytes:
        """With all its parts: a deformer, that has a channel for each shape."""
        self.objects.append(template._replace(values=[copy := next(self._ids), *template.values[1:]]))
        for part in self.parts[template.values[0]]:
            self.link(self.add_mesh(part, frames, weights), copy)
        if text_in(template.values[2]) == "BlendShapeChannel":
            needed = needed_keys(column := weights[name := _name_of(template)])
            self._animate(copy, "DeformPercent", name, frames[needed], {"DeformPercent": 100 * column[needed]})
        return copy

    def add_bind_pose(self, name: str, model: bytes, transform: np.ndarray) -> None:
        """Game engines expect one for a mesh with shapes."""
        matrix = matrices_of(transform)
        matrix[:3] = TO_FILE @ matrix[:3]
        node = [Record(b"Node", [model]), Record(b"Matrix", [array(matrix.T.ravel(), "<f8")])]
        head = {b"Type": text("BindPose"), b"Version": integer(100), b"NbPoseNodes": integer(1)}
        children = [*(Record(key, [value]) for key, value in head.items()), Record(b"PoseNode", (), node)]
        self._add(b"Pose", name, "Pose", "BindPose", children)

    def save(self, path: Path) -> None:
        times = [Record(name, self.span) for name in (b"LocalTime", b"ReferenceTime")]
        take = Record(b"Take", [text(TAKE)], [Record(b"FileName", [text(f"{TAKE}.tak")]), *times])
        new = {
            b"Definitions": self._definitions(),
            b"Objects": self.objects,
            b"Connections": self.links,
            b"Takes": [Record(b"Current", [text("")]), take],
        }
        self.document.records = [
            each._replace(children=new.get(each.name, each.children)) for each in self.root.children
        ]
        self.document.save(path)

    def _definitions(self) -> list[Record]:
        """How many objects there are of each type, and their default properties."""
        old, counts = (
            self.root.child(b"Definitions"),
            Counter([b"GlobalSettings", *(each.name for each in self.objects)]),
        )
        defaults = {each.values[0]: each.children[1:] for each in old.children if each.name == b"ObjectType"}
        types = {text(name.decode()): Record(b"Count", [integer(number)]) for name, number in counts.items()}
        listed = [Record(b"ObjectType", [name], [number, *defaults.get(name, ())]) for name, number in types.items()]
        return [old.child(b"Version"), Record(b"Count", [integer(counts.total())]), *listed]

    def _animate(self, owner: bytes, name: str, label: str, frames: np.ndarray, curves: dict[str, np.ndarray]) -> None:
        firsts = {f"d|{axis}": double(float(values[0])) for axis, values in curves.items()}
        properties = Record(
            b"Properties70", (), [_property(axis, "Number", "", "A", at) for axis, at in firsts.items()]
        )
        node = self._add(b"AnimationCurveNode", label, "AnimCurveNode", "", [properties])
        self.link(node, self.layer)
        self.link(node, owner, name)
        times = Record(b"KeyTime", [array(self._ticks(frames), "<i8")])
        kind = (*KEY_KIND, Record(b"KeyAttrRefCount", [array([len(frames)], "<i4")]))
        for (axis, first), values in zip(firsts.items(), curves.values(), strict=True):
            keys = [Record(b"Default", [first]), KEY_VERSION, times, Record(b"KeyValueFloat", [array(values, "<f4")])]
            self.link(self._add(b"AnimationCurve", "", "AnimCurve", "", [*keys, *kind]), node, axis)

    def _add(self, record: bytes, name: str, kind: str, subkind: str, children: Sequence[Record]) -> bytes:
        self.objects.append(
            Record(record, [key := next(self._ids), text(f"{name}\0\1{kind}"), text(subkind)], children)
        )
        return key

    def _ticks(self, frames: np.ndarray) -> np.ndarray:
        return np.rint(frames * (TICKS / self.fps)).astype(np.int64)


def _name_of(record: Record) -> str:
    return text_in(record.values[1]).partition("\0")[0]


def _property(name: str, kind: str, label: str, flags: str, *values: bytes) -> Record:
    return Record(b"P", [*map(text, (name, kind, label, flags)), *values])
