"""What a species does besides flocking. Each trait is one module, with its parameters, its state and its rules."""

from ...shot.flocks import Flock
from .bounding import Bounding
from .column import Column
from .soaring import Soaring
from .straggling import Straggling
from .swarming import Swarming
from .trait import Trait
from .v_formation import VFormation
from .waves import Waves

TRAITS: tuple[type[Trait], ...] = (Bounding, Column, Soaring, Straggling, Swarming, VFormation, Waves)


def traits_of(flock: Flock) -> list[Trait]:
    kinds = {kind.slot.name: kind for kind in TRAITS}
    return [kinds[name](flock, **values) for name, values in flock.trait_parameters.items()]
