"""What to do in each slice of time: read the scene, fly a rough take, or fly the true one."""

import math
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

from ...adjusting.locked import Locked
from ...errors import FlockError
from ...memory import running_out_explained
from ...shot.fingerprint import fingerprint
from ...shot.model import Shot
from ...solver.resume.retake.retaking import LastTake
from ...solver.simulation import Simulation
from ...take import Job
from .cache import FrameCache
from .run import Run
from .shots import is_slow_to_start, route_fingerprint, simplified, thinned

SLICE_SECONDS = 0.03
REDRAW_SECONDS = 0.12  # of flying between redraws. No take is given up before its first, so a drag does not flicker
ADJUSTING_SECONDS = 1.0  # the same for pins and nudges, which show nothing until they are done
SETTLING_SECONDS = 0.5  # without a change, before slow work begins


@dataclass(frozen=True)
class Reading:
    shot: Shot
    is_exact: bool  # False if animation was only roughly sampled
    warnings: tuple[str, ...] = ()
    lock: Hashable = None  # stands for the locked frames, if there are any
    simulation_of: Callable[[Shot], Simulation] = Simulation
    locked_of: Callable[[Shot], Locked | None] = lambda _: None


Read = Callable[[bool], Job[Reading]]  # its argument says whether a rough reading will do


class PreviewScheduler:
    def __init__(self, read: Read, most_boids: int, clock: Callable[[], float] = time.perf_counter) -> None:
        self.most_boids, self._read, self._clock = most_boids, read, clock
        self.cache, self.error, self.is_rough = FrameCache(), "", False
        self.reading: Reading | None = None
        self.flight_warnings: tuple[str, ...] = ()
        self._job: Job[Reading] | None = None
        self._run: Run | None = None  # the one at work
        self._true_run: Run | None = None  # of the true take, which may be over
        self._last_takes = LastTake(), LastTake()  # the true one, and the rough one
        self._rough_digest: bytes | None = None  # fingerprints: of the last rough reading,
        self._flown: bytes | None = None  # of the true take that is flying or flown,
        self._adjusted: bytes | None = None  # of its pins and nudges,
        self._routed: bytes | None = None  # and of the routes last found
        self._changed, self._rested = clock(), math.inf
        self._unshown_seconds, self._is_new = 0.0, False
        self._wants_rough, self._wants_exact = True, False

    @property
    def is_flying(self) -> bool:
        return self._run is not None

    @property
    def preparing(self) -> float | None:
        """The share done, while the take has yet to give its first frame."""
        return self._run.simulation.progress if self._run and self.cache.take is not self._run.take else None

    @property
    def refusal(self) -> str:
        """Why the take is shown without its pins, if it is."""
        return self._true_run.refusal if self._true_run else ""

    @property
    def is_reading(self) -> bool:
        return self._job is not None

    @property
    def is_thinned(self) -> bool:
        return self.reading is not None and self.reading.shot.boid_count > self.most_boids

    @property
    def is_done(self) -> bool:
        return not (self._run or self._wants_rough or self._wants_exact)

    def notice_change(self) -> None:
        """The scene may have changed. If it turns out to give the same shot, the take goes on."""
        self._job, self._wants_rough, self._changed = None, True, self._clock()

    def work(self, is_held: bool = False) -> bool:
        """One slice; returns whether to redraw. While the artist holds something, the slowest work is put off."""
        began, had_error, has_news = self._clock(), bool(self.error), False
        # Where redrawing is slow, short slices would get nowhere.
        seconds = min(max(began - self._rested, SLICE_SECONDS), REDRAW_SECONDS)
        try:
            is_settled = not is_held and began - self._changed > SETTLING_SECONDS
            if not self._is_new and (self._wants_rough or (self._wants_exact and is_settled)):
                self._read_on()
            if self._run:
                has_news = self._fly(self._run, seconds)
        except FlockError as error:
            self.error, self.flight_warnings = str(error), ()
            self.cache.take = self.reading = self._job = self._rough_digest = self._flown = None
            self._run = self._true_run = None
            self._wants_rough = self._wants_exact = self._is_new = False
        self._rested = math.inf if self.is_done else self._clock()
        return has_news or had_error or self.is_done

    @running_out_explained()
    def _read_on(self) -> None:
        job, self._job = self._job or self._read(self._wants_rough), None
        try:
            next(job)
            self._job = job
        except StopIteration as stop:
            self._consider(stop.value)

    def _consider(self, reading: Reading) -> None:
        shot = thinned(reading.shot, self.most_boids)
        digest, is_rough = fingerprint((shot, repr(reading.lock))), self._wants_rough
        self.reading, self.error, self._wants_rough = reading, "", False
        is_quick = route_fingerprint(shot) in (None, self._routed) and not is_slow_to_start(shot)
        if not is_rough or (reading.is_exact and is_quick):
            if digest != self._flown:
                self._start(shot, digest)
                self._routed = route_fingerprint(shot) or self._routed
        elif digest != self._rough_digest:
            self._start(simplified(shot), None)
        if self._true_run and self._adjusted != fingerprint((shot.pins, shot.nudges)):
            self._adjust(self._true_run, replace(self._true_run.simulation.shot, pins=shot.pins, nudges=shot.nudges))
        self._wants_exact = is_rough and not (reading.is_exact and digest == self._flown)
        self._rough_digest = digest if is_rough else self._rough_digest

    def _start(self, shot: Shot, digest: bytes | None) -> None:
        self._flown, self.is_rough = digest, digest is None
        assert self.reading
        self._run = Run(self.reading.simulation_of(shot), self._last_takes[self.is_rough], self.reading.locked_of(shot))
        self._true_run, self._adjusted = None if self.is_rough else self._run, fingerprint((shot.pins, shot.nudges))
        self._unshown_seconds, self._is_new = 0, True

    def _adjust(self, run: Run, shot: Shot) -> None:
        if not run.unadjusted:
            self._start(shot, self._flown)
            return
        run.adjust(shot)
        self._run, self._adjusted = run, fingerprint((shot.pins, shot.nudges))
        self._unshown_seconds, self._is_new = 0, True

    @running_out_explained()
    def _fly(self, run: Run, seconds: float) -> bool:
        began = self._clock()
        is_over = not any(self._clock() - began > seconds for _ in run.steps)
        self._unshown_seconds += self._clock() - began
        wait = ADJUSTING_SECONDS if run.unadjusted else REDRAW_SECONDS * (1 if run.has_flown else 2)
        if not is_over and self._unshown_seconds < wait:
            return False
        self.cache.store(run.take, run.unshown)
        run.unshown, self._unshown_seconds, self._is_new = {}, 0, False
        if is_over:
            self._run = None
            self.flight_warnings = self.flight_warnings if self.is_rough else run.warnings
        return True
