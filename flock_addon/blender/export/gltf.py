"""glTF: a node for each boid, and one clip that moves them all."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np

from ...take import Job
from .bodies import MorphingGroup, MorphingWriter
from .tracks import LOCATION, SCALE, needed_keys, scale_steps, y_up

CLIP = "Flight"
HEAD, CHUNK = struct.Struct("<4sII"), struct.Struct("<I4s")
FLOAT = 5126
W_LAST = [4, 5, 6, 3]  # a track's quaternion


class GltfWriter(MorphingWriter):
    def adding_boids(self, bodies: Path, path: Path) -> Job[None]:
        file = _File(bodies, self.source.fps)
        meshes = {node["name"]: node["mesh"] for node in file.document.pop("nodes", ()) if "mesh" in node}
        for each in self.groups:
            for _ in _adding(file, each, meshes.get(each.body.name)):
                yield len(file.nodes) / self.source.plan.count
        file.save(path)


def _adding(file: "_File", morphing: MorphingGroup, mesh: int | None) -> Job[None]:
    group, _, morphs = morphing
    frames, subframes, wings = group.cast.frames, group.cast.subframes, []
    for weights in morphs.weights if mesh is not None else ():
        needed = needed_keys(weights)
        wings.append(file.sampler(subframes[needed], weights[needed].ravel()))
    for name, track, beat in zip(group.names, map(y_up, group.tracks), group.beats.tolist(), strict=True):
        moves = {"translation": track[:, LOCATION], "rotation": track[:, W_LAST]}
        samplers = {path: file.sampler(frames, values) for path, values in moves.items()}
        if len((steps := scale_steps(frames, track))[0]) > 1:
            samplers["scale"] = file.sampler(*steps, "STEP")
        if wings:
            samplers["weights"] = wings[beat]
        node = {path: values[0].tolist() for path, values in (moves | {"scale": track[:, SCALE]}).items()}
        file.add_node({"name": name} | node | ({} if mesh is None else {"mesh": mesh}), samplers)
        yield 0


class _File:
    def __init__(self, path: Path, fps: float) -> None:
        data, self.fps = path.read_bytes(), fps
        end = HEAD.size + CHUNK.size + CHUNK.unpack_from(data, HEAD.size)[0]
        self.document, self.meshes = json.loads(data[HEAD.size + CHUNK.size : end]), data[end + CHUNK.size :]
        self.accessors, self.views = (self.document.setdefault(name, []) for name in ("accessors", "bufferViews"))
        self.nodes: list[Any] = []
        self.samplers: list[Any] = []
        self.channels: list[Any] = []
        self.keys = bytearray()
        self._times: dict[bytes, int] = {}

    def sampler(self, frames: np.ndarray, values: np.ndarray, interpolation: str = "LINEAR") -> int:
        if (key := (seconds := (frames / self.fps).astype("<f4")).tobytes()) not in self._times:
            self._times[key] = self._accessor(seconds, min=seconds[:1].tolist(), max=seconds[-1:].tolist())
        sampler = {"input": self._times[key], "output": self._accessor(values), "interpolation": interpolation}
        self.samplers.append(sampler)
        return len(self.samplers) - 1

    def add_node(self, node: dict[str, Any], samplers: dict[str, int]) -> None:
        for path, sampler in samplers.items():
            self.channels.append({"sampler": sampler, "target": {"node": len(self.nodes), "path": path}})
        self.nodes.append(node)

    def save(self, path: Path) -> None:
        document, size = self.document, len(self.meshes) + len(self.keys)
        if self.nodes:
            self.views.append({"buffer": 0, "byteOffset": len(self.meshes), "byteLength": len(self.keys)})
            document["animations"] = [{"name": CLIP, "samplers": self.samplers, "channels": self.channels}]
            document["nodes"], document["buffers"] = self.nodes, [{"byteLength": size}]
            document["scenes"][0]["nodes"] = list(range(len(self.nodes)))
        text = json.dumps({key: part for key, part in document.items() if part != []}, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        if (total := HEAD.size + CHUNK.size + len(text) + (CHUNK.size + size) * bool(size)) >= 2**32:
            raise OSError("glTF cannot hold more than 4 GB")
        with path.open("wb") as file:
            file.writelines([HEAD.pack(b"glTF", 2, total), CHUNK.pack(len(text), b"JSON"), text])
            file.writelines([CHUNK.pack(size, b"BIN\0"), self.meshes, self.keys] if size else [])

    def _accessor(self, values: np.ndarray, **bounds: list[float]) -> int:
        kind = f"VEC{values.shape[1]}" if values.ndim > 1 else "SCALAR"
        place = {"bufferView": len(self.views), "byteOffset": len(self.keys)}
        self.accessors.append(place | {"componentType": FLOAT, "count": len(values), "type": kind} | bounds)
        self.keys += np.asarray(values, "<f4").tobytes()
        return len(self.accessors) - 1
