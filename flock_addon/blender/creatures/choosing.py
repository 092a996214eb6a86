"""Which clip, and which of its frames, a model plays for each slot of a flock's look."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Action

from . import clip_names, rhythm
from .clip_names import Words, says
from .model_copy import ModelCopy

RHYTHM_VERTICES = 1000
MOST_TRIED_CLIPS = 8
LIVELIER = 1.5  # times the vigour of a clip that the model shows, at which another is preferred


class Excerpt(NamedTuple):
    clip: Action | None  # None for whatever moves the model in the scene
    start: float
    end: float
    vigour: float = 0.0  # of a cycle


class Chooser:
    def __init__(self, model: ModelCopy, look: Any, first_frame: float) -> None:
        self.model, self.look, self.first_frame, self.repertoire = model, look, first_frame, model.repertoire

    def is_set(self, slot: str) -> bool:
        return bool(self._picked(slot) or self._frames(slot))

    def whole(self, slot: str, words: Words, main: Action | None) -> Excerpt | None:
        """A slot that has frames but no clip takes them from the main clip."""
        clip, frames = self._picked(slot) or self.repertoire.named(words), self._frames(slot)
        if frames:
            return Excerpt(clip or main, *frames)
        return Excerpt(clip, *self.repertoire.frames(clip)) if clip else None

    def cycle(self, slot: str, words: Words, main: Action | None) -> Excerpt | None:
        whole = self.whole(slot, words, main)
        return next(iter(self._cycles(whole.clip, self._frames(slot))), whole) if whole else None

    def main_cycles(self, slot: str, preferred: list[Words]) -> list[Excerpt]:
        """Of the clip that was picked, or that is named for the first of these words, or else of those with no such
        name. The likeliest comes first."""
        frames, picked = self._frames(slot), self._picked(slot)
        for clips in [[picked]] if picked else self._candidates(preferred):
            found = [self._cycles(clip, frames) for clip in clips[:MOST_TRIED_CLIPS]]
            if found := [cycles for cycles in found if cycles]:
                shown = found[0][0].vigour * LIVELIER
                found.sort(key=lambda cycles: -max(cycles[0].vigour, shown))
                return [cycle for cycles in found for cycle in cycles]
        return []

    def still(self, slot: str, frame: float) -> Excerpt:
        """For a model that has no cycle."""
        clip = self._picked(slot) or next(iter(self.repertoire.moving(self.model.carrier)), None)
        start = (self._frames(slot) or (clip.frame_range if clip else [frame]))[0]
        return Excerpt(clip, start, start)

    def _candidates(self, preferred: list[Words]) -> Iterator[list[Action | None]]:
        takes: list[Any] = self.repertoire.moving(self.model.carrier)
        if not takes:
            yield [None]
            return
        main, *fallbacks = ([clip] if (clip := self.repertoire.named(words)) else [] for words in preferred)
        titles = {clip: self.repertoire.title(clip) for clip in takes}
        unnamed = [clip for clip, title in titles.items() if not says(title, clip_names.KNOWN)]
        yield from (main, unnamed, *fallbacks)
        rest = [clip for clip in takes if clip not in unnamed]
        yield from ([clip] for clip in sorted(rest, key=lambda clip: says(titles[clip], clip_names.ONE_OFF)))

    def _cycles(self, clip: Action | None, frames: tuple[float, float] | None) -> list[Excerpt]:
        shapes: Callable[[np.ndarray], np.ndarray] = partial(self.model.shapes, most_vertices=RHYTHM_VERTICES)
        self.model.play(clip)
        if frames:
            cycles = rhythm.cycles_between(shapes, *frames)
        elif clip:
            cycles = rhythm.cycles_in_clip(shapes, *self.repertoire.frames(clip))
        else:
            cycles = rhythm.cycles_from(shapes, self.first_frame)
        return [Excerpt(clip, *cycle) for cycle in cycles]

    def _picked(self, slot: str) -> Action | None:
        clip = getattr(self.look, f"{slot}_clip")
        return clip if clip and self.repertoire.fits(clip) else None

    def _frames(self, slot: str) -> tuple[float, float] | None:
        start, end = getattr(self.look, f"{slot}_frames")
        return (start, end) if start or end else None
