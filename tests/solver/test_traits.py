"""A species' own traits as settings."""

import numpy as np
import pytest

from flock_addon import FlockError, parse_shot, simulate
from flock_addon.shot.settings import settings_of
from flock_addon.shot.species import SPECIES
from flock_addon.shot.traits import Traits, own_traits


def flown(species, traits, frames=24, **more):
    emitter = {"count": 30, "size": [6, 6, 6], "direction": [1, 0, 0]}
    flock = {"species": species, "traits": traits, "emitters": [emitter]}
    return simulate(parse_shot({"frame_end": frames, "flocks": [flock], **more})).positions


def test_each_trait_setting_belongs_to_a_species_and_each_parameter_has_a_setting():
    assert {name for species in SPECIES.values() for name in own_traits(species)} == set(settings_of(Traits))
    for species in SPECIES.values():
        assert {f"{trait}_{name}" for trait, parameters in species.traits.items() for name in parameters} <= set(
            settings_of(Traits)
        )


def test_levelling_flattens_a_flock():
    loose, flat = (flown("pigeon", {"levelling": value}, 96)[-24:, :, 2].std(axis=1).mean() for value in (0, 3))
    assert flat < 0.6 * loose


def test_a_column_sways_as_far_as_it_is_told():
    goals = [{"location": [300, 0, 0]}]
    straight, snaking = (flown("bat", {"column_sway": value}, 144, goals=goals) for value in (0, 2))
    assert np.ptp(snaking.mean(axis=1)[:, 1:], axis=0).sum() > 2 * np.ptp(straight.mean(axis=1)[:, 1:], axis=0).sum()


def test_a_trait_that_the_species_lacks_does_nothing_and_an_unknown_one_is_named():
    assert np.array_equal(flown("bat", {"sheet_pull": 3}), flown("bat", {}))
    with pytest.raises(FlockError, match=r"flocks\[0\].traits.leveling: unknown key; did you mean 'levelling'"):
        flown("bat", {"leveling": 2})
