"""What each exchange format can carry, and the settings with which its exporter carries it."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import bpy
from bpy.types import Mesh, Scene

from . import colours

SUBFRAMES = 4


def _gltf(path: str, scene: Scene, between_frames: bool) -> None:
    bpy.ops.export_scene.gltf(
        filepath=path,
        export_format="GLB",
        use_active_scene=True,
        export_animations=False,
        export_morph_normal=True,
        export_vertex_color="ACTIVE",
    )


def _fbx(path: str, scene: Scene, between_frames: bool) -> None:
    bpy.ops.export_scene.fbx(
        filepath=path,
        use_mesh_modifiers=False,
        bake_anim=False,
        path_mode="COPY",
        embed_textures=True,
    )


def _alembic(path: str, scene: Scene, between_frames: bool) -> None:
    bpy.ops.wm.alembic_export(
        filepath=path,
        start=scene.frame_start,
        end=scene.frame_end,
        gsamples=SUBFRAMES if between_frames else 1,
        sh_open=0,
        sh_close=1,
        face_sets=True,
        vcolors=True,
        evaluation_mode="VIEWPORT",
        as_background_job=False,
    )


def _usd(path: str, scene: Scene, between_frames: bool, is_animated: bool = True) -> None:
    bpy.ops.wm.usd_export(
        filepath=path,
        root_prim_path="/root",
        export_animation=is_animated,
        export_shapekeys=False,
        use_instancing=False,
        allow_unicode=True,
        evaluation_mode="VIEWPORT",
    )


def _gltf_follows(name: str, steps: list[str]) -> bool:
    """A channel, a factor, a colour attribute and a cut-off for alpha, as Blender's importer makes them."""
    if name == "Alpha" and {"ROUND", "LESS_THAN", "GREATER_THAN"} & set(steps):
        return True
    has_attribute = name == "Base Color" and "ATTRIBUTE" in steps
    known = {"SEPARATE_COLOR", "MULTIPLY", *["ATTRIBUTE"] * has_attribute}
    return set(steps) <= known and steps.count("MULTIPLY") <= 1 + has_attribute


@cache
def pxr_module(name: str) -> Any:
    """Of the USD library that Blender ships. None if this build has none."""
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
    try:
        return importlib.import_module(f"pxr.{name}")
    except ImportError:
        return None


@dataclass(frozen=True)
class Format:
    label: str
    about: str
    suffixes: tuple[str, ...]
    write: Callable[[str, Scene, bool], None]
    most_boids: int
    subframes_up_to: int  # the most boids whose wings are written between frames too
    most_landers: int  # in a flock that shares its wings, so many boids that land get their own
    is_cache: bool = False  # it stores vertices on every frame, and not shapes and their weights
    recolour: Callable[[Mesh], None] | None = None
    # Whether its exporter follows those nodes from an image to that input. None if it writes no shading.
    follows: Callable[[str, list[str]], bool] | None = None
    has_image_files: bool = False  # its exporter copies each image by the name of its file
    has_specular_tint: bool = False
    shows_attributes: bool = True  # a material can take its colour from one
    is_instancer: bool = False
    is_stepped: bool = False  # Blender's exporter steps through the frames. Otherwise it writes only still bodies


def is_in_this_build(format: Format) -> bool:
    """Some Linux distributions build Blender without the caches."""
    return not format.is_cache or getattr(bpy.app.build_options, format.label.lower())


FORMATS = {
    "GLTF": Format(
        "glTF", "For game engines and the web", (".glb",), _gltf, 5000, 5000, 500,
        recolour=colours.for_gltf, follows=_gltf_follows, has_specular_tint=True,
    ),
    "FBX": Format(
        "FBX", "For game engines and other 3D programs", (".fbx",), _fbx, 2000, 2000, 300,
        follows=lambda _, steps: not steps, has_image_files=True, shows_attributes=False,
    ),
    "ALEMBIC": Format("Alembic", "A geometry cache, for film pipelines", (".abc",), _alembic, 100_000, 100, 2000, True),
    "USD": Format(
        "USD", "A scene, for film pipelines", (".usdc", ".usd", ".usda"), _usd, 5000, 0, 500, is_cache=True,
        recolour=colours.for_usd, follows=lambda _, steps: steps in ([], ["SEPARATE_COLOR"]), has_image_files=True,
        is_stepped=True,
    ),
}  # fmt: skip
USD_INSTANCER = replace(
    FORMATS["USD"],
    write=partial(_usd, is_animated=False),
    most_boids=1_000_000,
    subframes_up_to=1_000_000,
    most_landers=0,
    is_instancer=True,
    is_stepped=False,
)
MODIFIED_ALEMBIC = replace(FORMATS["ALEMBIC"], is_stepped=True)
