"""Reads point instancers and skeletons with Pixar's usd-core, which cannot share a process with Blender's own USD.

python read_usd.py FILE.usd OUT.json FRAME...
"""

import json
import sys
from pathlib import Path

import numpy as np
from pxr import Usd, UsdGeom, UsdShade, UsdSkel, UsdValidation


def boids(instancer, frame):
    """Those that show, by id."""
    stage, time = instancer.GetPrim().GetStage(), Usd.TimeCode(frame)
    shown = np.array(instancer.ComputeMaskAtTime(time) or [True] * instancer.GetInstanceCount(time))
    world = np.array(instancer.ComputeLocalToWorldTransform(time))
    matrices = np.array(instancer.ComputeInstanceTransformsAtTime(time, time)).reshape(-1, 4, 4) @ world
    meshes = [UsdGeom.Mesh.Get(stage, f"{path}/Body") for path in instancer.GetPrototypesRel().GetTargets()]
    primvars = {
        primvar.GetPrimvarName(): primvar.Get(time) for primvar in UsdGeom.PrimvarsAPI(instancer).GetAuthoredPrimvars()
    }
    ids, choices = instancer.GetIdsAttr().Get(time), instancer.GetProtoIndicesAttr().Get(time)
    for at, matrix in zip(np.flatnonzero(shown).tolist(), matrices, strict=True):
        mesh = meshes[choices[at]]
        yield ids[at], {name: np.array(values[at]) for name, values in primvars.items()} | {
            "position": matrix[3, :3],
            "vertices": np.array(mesh.GetPointsAttr().Get(time)) @ matrix[:3, :3] + matrix[3, :3],
            "velocity": np.array(instancer.GetVelocitiesAttr().Get(time)[at]),
            "prototype": mesh.GetPath().GetParentPath().name.split("_")[0],
            "has_material": bool(UsdShade.MaterialBindingAPI(mesh).ComputeBoundMaterial()[0]),
            "flock": instancer.GetPrim().GetDisplayName(),
        }  # fmt: skip


def skinned(root, frame):
    """Its id and the boid, if it shows."""
    cache, time = UsdSkel.Cache(), Usd.TimeCode(frame)
    cache.Populate(root, Usd.PrimDefaultPredicate)
    (binding,) = cache.ComputeSkelBindings(root, Usd.PrimDefaultPredicate)
    (skin,), skeleton = binding.GetSkinningTargets(), cache.GetSkelQuery(binding.GetSkeleton())
    mesh, shapes = UsdGeom.Mesh(skin.GetPrim()), UsdSkel.BlendShapeQuery(UsdSkel.BindingAPI(skin.GetPrim()))
    weights = skin.GetBlendShapeMapper().Remap(skeleton.GetAnimQuery().ComputeBlendShapeWeights(time))
    points, offsets = mesh.GetPointsAttr().Get(time), shapes.ComputeSubShapePointOffsets()
    indices = shapes.ComputeBlendShapePointIndices()
    assert shapes.ComputeDeformedPoints(*shapes.ComputeSubShapeWeights(weights), indices, offsets, points)
    assert skin.ComputeSkinnedPoints(skeleton.ComputeSkinningTransforms(time), points, time)
    matrix = np.array(binding.GetSkeleton().ComputeLocalToWorldTransform(time))
    primvars = {each.GetPrimvarName(): each.Get(time) for each in UsdGeom.PrimvarsAPI(root).GetAuthoredPrimvars()}
    if matrix[:3, :3].any():
        yield primvars["flock_id"], {name: np.array(value) for name, value in primvars.items()} | {
            "position": matrix[3, :3],
            "vertices": np.array(points) @ matrix[:3, :3] + matrix[3, :3],
            "has_material": bool(UsdShade.MaterialBindingAPI(mesh).ComputeBoundMaterial()[0]),
            "flock": root.GetPrim().GetParent().GetDisplayName(),
        }  # fmt: skip


def main(path, out, *frames):
    stage = Usd.Stage.Open(path)
    readers = [(boids, UsdGeom.PointInstancer), (skinned, UsdSkel.Root)]
    parts = [(read, schema(prim)) for prim in stage.Traverse() for read, schema in readers if prim.IsA(schema)]
    registry = UsdValidation.ValidationRegistry()
    keywords = ["UsdGeomValidators", "UsdSkelValidators"]
    checks = [validator.name for validator in registry.GetValidatorMetadataForKeywords(keywords)]
    errors = UsdValidation.ValidationContext(registry.GetOrLoadValidatorsByName(checks)).Validate(stage)
    assert checks and not errors, [error.GetMessage() for error in errors]
    found = [dict(boid for read, part in parts for boid in read(part, float(frame))) for frame in frames]
    Path(out).write_text(json.dumps(found, default=np.ndarray.tolist), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
