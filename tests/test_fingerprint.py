from dataclasses import dataclass
from itertools import product

from flock_addon.shot.fingerprint import fingerprint
from flock_addon.shot.kinds import Number
from flock_addon.shot.settings import Group, Section, setting


@dataclass(frozen=True)
class Released(Section):
    speed: float = setting(Number(0, 9), 1, "", "")


@dataclass(frozen=True)
class Grown(Released):
    height: float = setting(Number(0, 9), 2, "", "", since="9.0")
    depth: float = setting(Number(0, 9), 2, "", "", since="9.0")
    limit: float = setting(Number(0, 9), None, "", "", since="9.0")


def fingerprint_of(section, **values):
    return fingerprint(Group(section).read(values, ""))


def test_a_later_setting_at_its_default_changes_no_fingerprint():
    assert (
        fingerprint_of(Grown, speed=3) == fingerprint_of(Grown, speed=3, height=2) == fingerprint_of(Released, speed=3)
    )


def test_every_change_to_a_later_setting_gives_another_fingerprint():
    changes = product((2, 3), (2, 3), (None, 3))
    assert (
        len({fingerprint_of(Grown, height=height, depth=depth, limit=limit) for height, depth, limit in changes}) == 8
    )
