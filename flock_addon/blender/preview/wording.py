"""What the preview says of itself."""

from .rehearsal import Rehearsal


def state(rehearsal: Rehearsal) -> str:
    take = rehearsal.reel.take
    if not take:
        return "Starting…"
    if rehearsal.is_rough:
        return f"Rough take, frame {rehearsal.reel.head:,}…"
    if rehearsal.is_flying:
        return f"Flying, frame {rehearsal.reel.head:,}…"
    return f"{len(take.columns):,} boids, {len(take.frames):,} frames"


def share(rehearsal: Rehearsal) -> str:
    """Empty when every boid is shown."""
    take, reading = rehearsal.reel.take, rehearsal.reading
    if not take or not reading or not (rehearsal.is_thinned or len(take.columns) < take.flown):
        return ""
    text = f"Showing {len(take.columns):,} of {reading.shot.boid_count:,} boids"
    return f"{text}; the bake will differ in detail" if rehearsal.is_thinned else text


def warnings(rehearsal: Rehearsal) -> tuple[str, ...]:
    return (*rehearsal.reading.warnings, *rehearsal.flight_warnings) if rehearsal.reading else ()


def caption(rehearsal: Rehearsal) -> str:
    return "Flock preview: " + (rehearsal.error or "  |  ".join(filter(None, [state(rehearsal), share(rehearsal)])))
