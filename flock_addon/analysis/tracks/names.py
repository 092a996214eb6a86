"""What a column's name says: its role, its unit, and the animal or body part that it belongs to."""

import re
from dataclasses import dataclass
from functools import lru_cache

METRES = {"m": 1, "cm": 0.01, "mm": 0.001, "um": 1e-6, "µm": 1e-6, "km": 1000, "ft": 0.3048, "in": 0.0254}
METRES |= {f"{part}{word}": METRES[f"{short}m"] for part, short in (("", ""), ("centi", "c"), ("milli", "m"))
           for word in ("metres", "meters", "metre", "meter")} | {"feet": 0.3048, "inches": 0.0254}  # fmt: skip
SECONDS = {"s": 1, "sec": 1, "secs": 1, "seconds": 1, "ms": 1e-3, "msec": 1e-3, "milliseconds": 1e-3, "us": 1e-6}
SECONDS |= {"µs": 1e-6, "ns": 1e-9, "min": 60, "minutes": 60, "h": 3600, "hours": 3600, "centisec": 0.01, "cs": 0.01}
SIZELESS = {"px", "pixel", "pixels", "bl"}  # bl is body lengths
LENGTHS = {*METRES, *SIZELESS, "deg", "degrees"}
UNITS = {*LENGTHS, *SECONDS, "frames"}

PLACE = (
    "(?:pos|position|coord|coordinate|[wp]?centroid|cent(?:er|re)|location|loc|world|utm|gps|real|raw|smooth(?:ed)?"
    "|filtered|trajectories)"
)
WHO = (
    "(?:track(?:let)?|traj(?:ectory)?|individuals?|ind|indiv|animal|agent|object|particle|tag|subject|bird|bat|fish"
    "|pigeon|boid|device|logger)"
)
NUMBER = "(?:id|identity|identifier|localidentifier|number|num|no|nr|index|idx|name|count)"
# Of a name's letters, less its unit. An earlier pattern wins.
ROLES = {
    "time": [
        "t|time",
        "(?:utc|gps|unix)?(?:timestamp|datetime|time)(?:utc|gmt)?|seconds|secs?|elapsed(?:time)?|times|zeit|temps",
        "(?:pos|position)t|(?:study)?localtime(?:stamp)?|utc|epoch|frametime(?:stamp)?",
    ],
    "date": ["(?:utc|gps)?date"],
    "frame": [f"frames?{NUMBER}?|coords", "f|fr|(?:time)?step|tick"],
    "recording": [f"(?:trial|video|session|experiment|recording|replicate){NUMBER}?"],
    "part": [f"(?:bodyparts?|keypoints?|node){NUMBER}?"],
    "unseen": ["missing|ignore|[a-z]*outlier"],
    "seen": ["visible"],
    "id": [
        "id|identity",
        f"{WHO}{NUMBER}?",
        "(?!frame|row|spot|event|blob|prob|.*(?:centroid|mid|valid|grid)$)[a-z]+id|name|label",
    ],
}
# Of one word of a name.
AXES = {
    "x": f"(?:{PLACE}|[pcr])?x|x(?:{PLACE}|[pcr]|min|max)|east(?:ing)?",
    "y": f"(?:{PLACE}|[pcr])?y|y(?:{PLACE}|[pcr]|min|max)|north(?:ing)?",
    "z": f"(?:{PLACE}|[pcr])?z|z(?:{PLACE}|[pcr])",
    "longitude": "lon|long|lng|longitude",
    "latitude": "lat|latitude",
    "height": "alt(?:itude)?|elevation|ele|depth|up|height",
    "likelihood": "likelihood",
    "score": "score|conf(?:idence)?",
}
OTHER_QUANTITY = (
    "dt|vel(?:ocity)?|speed|acc(?:el(?:eration)?|uracy)?|gyro?|mag(?:netic)?|err(?:or)?|std|sd|var|sigma|delta|diff"
    "|dir(?:ection)?|heading|orientation|rot(?:ation)?|quat|force|size|offset|zone"
)
CHAIN = "spine|tail|bodypart|bp|part|node|keypoint|kp|joint|segment|leg|wing|fin|midline"  # parts that are numbered
SIDE = "(?:left|right|front|hind|fore|back|mid|upper|lower|l|r)"
BODY_PART = (
    f"{SIDE}?(?:{CHAIN}|head|nose|snout|beak|bill|mouth|eye|ear|neck|nape|body|thorax|abdomen|trunk|torso|back|belly"
    "|chest|breast|shoulder|elbow|wrist|hip|knee|ankle|foot|paw|antenna|dorsal|caudal|pectoral|middle|rump|tip|base)"
    f"(?:tip|base|end|start|cent(?:er|re)|{SIDE})?"
)


@dataclass(frozen=True)
class Meaning:
    role: str  # of ROLES or AXES, or empty
    rank: int = 0  # lower fits better
    unit: str = ""
    label: tuple[str, ...] = ()  # a coordinate's other words, as in `bird 3 head`


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


@lru_cache(maxsize=4096)
def meaning_of(name: str) -> Meaning:
    words = words_of(re.sub(r"(?i)(?<=time)#\w+|above.(msl|ellipsoid|ground|mean.sea.level)", "", name))
    unit = words[-1] if len(words) > 1 and words[-1] in UNITS else ""
    bare = words[: -2 if words[-2] == "in" else -1] if unit else words
    letters = "frame" if unit == "frames" else "".join(bare)
    for role, forms in ROLES.items():
        for rank, form in enumerate(forms):
            if re.fullmatch(form, letters):
                return Meaning(role, rank, unit)
    if unit not in LENGTHS:
        bare, unit = words, ""
    # The first pattern is a rate, such as m/s.
    if re.search(r"\w/s\b", name) or any(re.fullmatch(OTHER_QUANTITY, word) for word in bare):
        return Meaning("")
    for at in reversed(range(len(bare))):
        for axis, form in AXES.items():
            if re.fullmatch(form, bare[at]):
                corner = re.findall("min$|max$", bare[at])
                return Meaning(axis, 0, unit, (*bare[:at], *bare[at + 1 :], *corner))
    return Meaning("")


def is_plain(label: tuple[str, ...]) -> bool:
    """Whether it names no animal and no body part."""
    return all(re.fullmatch(PLACE, word) for word in label)


def owners(labels: list[tuple[str, ...]]) -> list[tuple[str, str]]:
    """The animal and the body part of each label: `fish1_head` and `fish1_tail` are one animal, `fish2` another."""
    texts = [" ".join(label) for label in labels]
    numbers_are_animals = all(re.search(r"\d", text) for text in texts) and not all(
        re.fullmatch(rf"(?:{CHAIN}|body part) \d+", text) for text in texts
    )
    number = "" if numbers_are_animals else r"(?: \d+)?"
    part = re.compile(rf"\b(?:{SIDE} )*(?:{BODY_PART}{number}(?: {SIDE})*|{PLACE})\b")
    found = [(" ".join(part.sub("", text).split()), " ".join(part.findall(text))) for text in texts]
    # Beside a bare `head` and `tail`, other names are body parts too.
    is_one_animal = 3 * sum(bool(name) and not animal for animal, name in found) >= len(found)
    return [("", text) for text in texts] if is_one_animal else found
