"""Choosing whom to fly behind in a V, and when to give up the lead."""

from typing import ClassVar

import numpy as np

from ...spatial.vectors import dot, level_left, unit
from ..clock import STEP
from ..perception import LOOK_STEPS
from ..state import Boids
from .trait import Survey, Trait

ASTERN, ABEAM = 0.78, 0.72  # gaps
LOPSIDED = 0.27  # the flank at which it crosses to the shorter arm
REST_SECONDS = 4.0  # for which a tired leader drops back


class VFormation(Trait):
    blank: ClassVar = {
        "arm": np.zeros((), np.float32),  # 1 in the left arm, -1 in the right, 0 with nobody to follow
        "guide": np.zeros((), np.intp),  # which of its neighbours it follows
        "place": np.zeros(3, np.float32),  # where it should be, from that one
        "flank": np.zeros((), np.float32),  # how far it lies left of the skein's middle
        "led": np.zeros((), np.float32),  # seconds in the lead; below 0 while it rests
    }

    def update(self, boids: Boids, survey: Survey) -> dict[str, np.ndarray]:
        if not survey.is_look:
            return {}
        others, own, led = boids.neighbours, np.arange(len(boids)), boids.notes["led"]
        offset = survey.points[:, others] - survey.points[:, None]
        line = unit(boids.velocity[:, others].sum(axis=1) + boids.velocity)
        left = level_left(line)
        ahead = dot(offset, line[:, None]) * (led[others] >= 0)
        foremost = ahead.argmax(axis=0)
        follows = (ahead[foremost, own] > 0) & (led >= 0)
        # It keeps to its side of the leader, unless too many of the rest are on that side. A few, it can count.
        aside = -dot(offset, left[:, None])
        if len(boids) <= len(others) + 1:
            flank = np.sign(aside).mean(axis=0) * (len(others) / len(boids))
        else:
            flank = -dot(boids.body_offset, left) / (boids.body_distance + self.gap)
        flank = boids.notes["flank"] * 0.9 + 0.1 * flank
        arms = boids.notes["arm"]
        side = np.where(arms * arms[others[foremost, own]] == 0, aside[foremost, own], arms)
        side = np.where(np.abs(flank) > LOPSIDED, flank, side)
        arm = np.copysign(np.float32(1), side) * follows
        # Taking the next one up its own arm makes a queue, so no two want the same place.
        in_arm = (ahead > 0) & (arm[others] == arm)
        guide = np.where(in_arm.any(axis=0), np.where(in_arm, ahead, np.inf).argmin(axis=0), foremost)

        has_company = others[0] != own
        led = np.where(follows, 0, led + LOOK_STEPS * STEP * has_company)
        is_tired = led > self.instincts.lead_time * (0.7 + 0.6 * boids.mood[1])
        led = np.where(is_tired, -REST_SECONDS, led).astype(np.float32)
        place = (left * (ABEAM * arm) - line * ASTERN) * self.gap
        return {"arm": arm, "guide": guide, "place": place, "flank": flank, "led": led}
