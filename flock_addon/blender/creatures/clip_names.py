"""What the name of a clip says that it is for. The words are regular expressions, the likeliest first."""

import re
from collections.abc import Iterable

Words = tuple[str, ...]

FLY: Words = ("flap", "fly", "flight", "flutter", "hover")
SWIM: Words = ("swim",)
WALK: Words = ("walk", "hop", "crawl")
RUN: Words = ("run", "gallop", "canter", "trot", "sprint")
SIT: Words = ("sit", "perch", "idle")
# For each `<slot>_clip` of a flock's look but the flap.
SLOTS = {
    "glide": ("glid", "soar"),
    "sit": (*SIT, "stand", "survey"),
    "bank_left": ("bank.?l(?:eft|\\b)", "left.?bank"),
    "bank_right": ("bank.?r(?:ight|\\b)", "right.?bank"),
    "flare": ("flare", "brak"),
    "land": ("land",),
    "take_off": ("take.?off", "launch"),
    "walk": WALK,
    "peck": ("peck", "eat", "feed"),
    "hang": ("hang", "roost"),
}
WALKER_SLOTS = {"walk": WALK, "run": RUN, "sit": ("idle", "stand", "survey", "look", "graz", "eat")}
ONE_OFF: Words = ("attack", "bite", "dea(?:th|d)", "die", "dying", "hit", "hurt", "jump", "sleep", "t.?pose")
VARIATION: Words = ("start", "end", "stop", "back", "left", "right", "turn", "to(?![a-z])", "up", "down", "[lr]\\b")
KNOWN = (*FLY, *SWIM, *RUN, *ONE_OFF, *(word for words in SLOTS.values() for word in words))


def says(title: str, words: Iterable[str]) -> bool:
    """At the start of a word, also in CamelCase: "Butterfly_Idle" is not about flying."""
    return any(re.search(f"(?<![A-Za-z])(?i:{word})|(?<=[a-z])(?=[A-Z])(?i:{word})", title) for word in words)


def title_of(name: str, owner: str) -> str:
    """Without what importers and Blender add to the name of a take: its owner's name, a layer and a number."""
    name, owner = (re.sub(r"\.\d{3}$", "", text) for text in (name, owner))
    added = f"(?<![A-Za-z]){re.escape(owner)}(?:\\.\\d{{3}})?(?![a-z])|Base ?Layer|Layer0"
    title = re.sub(added, "", name).strip("|_ -.")
    return title if re.search("[A-Za-z]", title) else name


def fitness(title: str, words: Words) -> tuple[bool, bool, bool, int, bool, int]:
    """The least is the plain clip for these words: "Walk" before "Walk_Back", and "Idle" before "Hang_Idle"."""
    for_else = says(title, (word for word in KNOWN if word not in (*words, *SIT)))
    idles = words[0] not in SIT and says(title, SIT)
    first = next(at for at, word in enumerate(words) if says(title, (word,)))
    return for_else, says(title, VARIATION), idles, first, "loop" not in title.lower(), len(title)
