"""Writes the `bpy` stubs that mypy reads: python -m scripts.type_stubs PUBLISHED_STUBS FOLDER

They are fake-bpy-module's, with Flock's own properties and operators added as Blender registers them. So
`obj.flock.look.time_scale` is a checked float, and each property is still declared only once.
"""

import keyword
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from .clean_profile import install_in_clean_profile

# Pointers that the published stubs allow to be None, and that Blender always sets where Flock reads them.
ALWAYS_SET = {
    "Context": ["scene", "view_layer", "window_manager", "preferences", "collection", "region", "window", "screen"],
    "NodeSocket": ["links", "node"],
    "NodeLink": ["from_node", "from_socket", "to_node", "to_socket"],
    "DepsgraphUpdate": ["id"],
    "DepsgraphObjectInstance": ["object"],
    "Depsgraph": ["view_layer"],
    "ViewLayer": ["depsgraph"],
    "Image": ["colorspace_settings"],
    "ImagePackedFile": ["packed_file"],
    **{kind: ["layout"] for kind in ("Panel", "Menu", "Operator")},
}
# Members that the published stubs lack, or whose type depends on the kind of data that is met at run time.
MEMBERS = {
    "bpy_struct": {"id_data": "typing.Any"},
    "ID": {"original": "typing.Self", "animation_data": "AnimData | None"},
    "Object": {"data": "typing.Any", "cycles": "typing.Any"},
    "Scene": {"cycles": "typing.Any"},
    "Context": {"space_data": "typing.Any", "selected_objects": "list[Object]"},
    "Action": {"fcurves": "typing.Any"},  # before Blender 5
    "DepsgraphObjectInstance": {"persistent_id": "tuple[int, ...]"},
    "TimelineMarker": {"flock_cue": "typing.Any"},
    "Region": {"data": "typing.Any"},
}
METHODS = {
    "bpy_struct": ["def __contains__(self, key: str) -> bool: ..."],
    "ID": ["def copy(self) -> typing.Self: ..."],
    "OperatorProperties": ["def __setattr__(self, name: str, value: object) -> None: ..."],
}
# Functions that raise instead of returning None; and Blender never calls a class's own methods without a context.
MAKERS = "new|add|id_properties_ui|operator|animation_data_create|shape_key_add|to_mesh"
NEVER_NONE = (rf"(    def (?:{MAKERS})\((?:(?!\n    def ).)*?\) -> )", r"(\b(?:context|event): )")
# Blender hands these out as one of their subtypes, so they may have what any of those has.
HAVE_SUBTYPES = ("Modifier", "Constraint", "Node", "NodeSocket", "Attribute", "Property", "ActionStrip")
PLAIN_TYPES = {"BOOLEAN": "bool", "INT": "int", "FLOAT": "float", "STRING": "str", "ENUM": "str"}


def type_of(about: Any, groups: dict[str, Any]) -> str:
    """Notes each of our groups that it meets."""
    if about.type in PLAIN_TYPES:
        return "typing.Any" if getattr(about, "is_array", False) else PLAIN_TYPES[about.type]
    name = about.fixed_type.identifier
    if name.startswith("Flock"):
        groups[name] = about.fixed_type
    if about.type == "COLLECTION":
        return f"FlockItems[{name}]"
    return name if name in groups else f"{name} | None"


def with_members(text: str, kind: str, lines: list[str], replaced: list[str]) -> str:
    """The text of the stubs, with these lines first in a class, and without its `replaced` members."""
    match = re.search(rf'^(class {kind}[\[(].*?\n    """.*?"""\n)(.*?)(?=^class )', text, re.M | re.S)
    assert match, f"The published stubs have no class {kind}"
    body = match[2]
    for name in replaced:
        body = re.sub(rf"^    ((?:@property\n    def )?){name}(?=:|\(self\))", rf"    \1_{name}", body, flags=re.M)
    return text[: match.start()] + match[1] + "".join(f"    {line}\n" for line in lines) + body + text[match.end() :]


def without_none(text: str, kind: str, names: list[str]) -> str:
    start = text.index(f"\nclass {kind}(")
    end = text.index("\nclass ", start + 1)
    pattern = rf"^(    (?:def )?(?:{'|'.join(names)})(?::|\(self\) ->) )(?:None \| )?(\w+)(?: \| None)*"
    return text[:start] + re.sub(pattern, r"\1\2", text[start:end], flags=re.M) + text[end:]


def members_of_subtypes(kind: str) -> list[str]:
    import bpy

    base, types = getattr(bpy.types, kind), (getattr(bpy.types, name) for name in dir(bpy.types))
    subtypes = (other for other in types if isinstance(other, type) and issubclass(other, base))
    names = {name for subtype in subtypes for name in subtype.bl_rna.properties.keys()}  # noqa: SIM118
    return sorted(name for name in names - set(base.bl_rna.properties.keys()) if not keyword.iskeyword(name))


def flock_types(text: str) -> str:
    import bpy

    groups: dict[str, Any] = {}
    for owner in (bpy.types.Object, bpy.types.Collection, bpy.types.Scene, bpy.types.WindowManager):
        ours = [about for about in owner.bl_rna.properties if about.identifier.startswith("flock")]
        text = with_members(
            text, owner.__name__, [f"{about.identifier}: {type_of(about, groups)}" for about in ours], []
        )
    lines = ["class FlockItems[Item](bpy_prop_collection[Item]):", "    def add(self) -> Item: ..."]
    lines.append("    def clear(self) -> None: ...")
    written: set[str] = set()
    while name := min(groups.keys() - written, default=""):
        written.add(name)
        lines.append(f"class {name}(PropertyGroup):")
        if hasattr(bpy.types.PropertyGroup.bl_rna_get_subclass_py(name), "declared"):
            lines += ["    declared: dict[str, typing.Any]", "    optional: list[str]"]
        lines += [f"    {about.identifier}: {type_of(about, groups)}" for about in groups[name].properties[2:]]
    return "\n".join([text, *lines, ""])


def main(published: Path, folder: Path) -> None:
    install_in_clean_profile()
    import bpy

    shutil.rmtree(folder, ignore_errors=True)
    package = shutil.copytree(published, folder / "bpy")
    text = (package / "types/__init__.pyi").read_text(encoding="utf-8")
    for kind, names in ALWAYS_SET.items():
        text = without_none(text, kind, names)
    for before in NEVER_NONE:
        text = re.sub(before + r"(?:None \| )?(\w+)(?: \| None)*", r"\1\2", text, flags=re.S)
    for kind in HAVE_SUBTYPES:
        text = with_members(text, kind, [f"{name}: typing.Any" for name in members_of_subtypes(kind)], [])
    for kind, members in MEMBERS.items():
        text = with_members(text, kind, [f"{name}: {type_}" for name, type_ in members.items()], list(members))
    for kind, methods in METHODS.items():
        text = with_members(text, kind, methods, [])
    (package / "types/__init__.pyi").write_text(flock_types(text), encoding="utf-8")
    helpers = published.with_name("bpy_extras-stubs")
    io_utils = shutil.copytree(helpers, folder / "bpy_extras") / "io_utils/__init__.pyi"
    text = re.sub(r"(class (?:Im|Ex)portHelper:\n)", r"\1    filepath: str\n", io_utils.read_text(encoding="utf-8"))
    io_utils.write_text(text, encoding="utf-8")
    operators = (f"def {name}(*_: str, **options: object) -> set[str]: ...\n" for name in dir(bpy.ops.flock))
    (package / "ops/flock.pyi").write_text("".join(operators), encoding="utf-8")
    with (package / "ops/__init__.pyi").open("a", encoding="utf-8") as file:
        file.write("from . import flock as flock\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
    sys.stdout.flush()
    os._exit(0)  # the wheel can crash while it shuts down
