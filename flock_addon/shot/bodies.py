"""What each kind of body can do. A .blend file stores a body's number, so new ones go at the end."""

from typing import NamedTuple


class Body(NamedTuple):
    about: str
    on_ground: bool = False
    can_stop: bool = False
    can_strafe: bool = False  # it moves any way, whichever way it faces


BODIES = {
    "flyer": Body("Never stops, and leans into turns"),
    "hoverer": Body(
        "Can stop in the air and slide sideways, like an insect or a drone", can_stop=True, can_strafe=True
    ),
    "swimmer": Body("Stays upright, weighs nothing, and can almost stop", can_stop=True),
    "walker": Body(
        "Keeps to the ground, waits for those ahead, and turns on the spot only when it has stopped",
        on_ground=True,
        can_stop=True,
    ),
}
