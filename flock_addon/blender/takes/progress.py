"""How far the running bake, tuning or audition has got."""

from functools import partial

from ...take import Job, Result, within


class Progress:
    """What the panel shows; `stage` is empty when nothing is running."""

    stage, share = "", 0.0


def stage(name: str, job: Job[Result], start: float, end: float) -> Job[Result]:
    Progress.stage = name
    try:
        return (yield from within(job, start, end, partial(setattr, Progress, "share")))
    finally:
        Progress.stage = ""
