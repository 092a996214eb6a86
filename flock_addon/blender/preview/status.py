"""What the preview says of itself."""

from .followers import shown_counts
from .scheduler import PreviewScheduler


def state(scheduler: PreviewScheduler) -> str:
    take = scheduler.cache.take
    if not scheduler.is_rough and (share := scheduler.preparing) is not None:
        return f"Preparing, {share:.0%}…"
    if not take:
        return "Starting…"
    if scheduler.is_rough:
        return f"Rough take, frame {scheduler.cache.head:,}…"
    if scheduler.is_flying:
        return f"Flying, frame {scheduler.cache.head:,}…"
    return f"{len(take.columns):,} boids, {len(take.frames):,} frames"


def share(scheduler: PreviewScheduler) -> str:
    """Empty when every boid is shown."""
    take, reading = scheduler.cache.take, scheduler.reading
    if not take or not reading or not (scheduler.is_thinned or len(take.columns) < take.flown):
        return ""
    text = f"Showing {len(take.columns):,} of {reading.shot.boid_count:,} boids"
    return f"{text}; the bake will differ in detail" if scheduler.is_thinned else text


def follower_share(scheduler: PreviewScheduler) -> str:
    take, reading = scheduler.cache.take, scheduler.reading
    if not take or not reading or not (total := sum(flock.follower_count for flock in reading.shot.flocks)):
        return ""
    return f"{sum(shown_counts(take, reading.shot)):,} of {total:,} followers"


def warnings(scheduler: PreviewScheduler) -> tuple[str, ...]:
    refusals = filter(None, [scheduler.refusal])
    return (*refusals, *scheduler.reading.warnings, *scheduler.flight_warnings) if scheduler.reading else ()


def caption(scheduler: PreviewScheduler) -> str:
    parts = state(scheduler), share(scheduler), follower_share(scheduler)
    return "Flock preview: " + (scheduler.error or scheduler.refusal or "\n".join(filter(None, parts)))
