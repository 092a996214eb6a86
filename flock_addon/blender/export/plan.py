"""What an export will hold, and what it will lose."""

from dataclasses import dataclass

from bpy.types import Object

from .formats import Format

MOST_EXACT_BOIDS = 100


@dataclass(frozen=True)
class Plan:
    format: Format
    wings: bool
    flocks: list[Object]

    @property
    def count(self) -> int:
        return sum(flock.flock.bake.count for flock in self.flocks)

    @property
    def is_exact(self) -> bool:
        return self.wings and self.count <= MOST_EXACT_BOIDS

    @property
    def has_subframes(self) -> bool:
        return self.wings and self.count <= self.format.subframes_up_to

    def losses(self) -> list[str]:
        """What the file will not carry."""
        label, losses = self.format.label, []
        if self.wings and not self.is_exact and not (self.format.is_cache and self._all_keyed()):
            losses.append(f"Over {MOST_EXACT_BOIDS} boids share looping wingbeats in {label}: none glides or folds")
        if self.wings and not self.has_subframes:
            losses.append(
                f"{label} gets wings on whole frames only, so fast beats strobe; lower Wing Speed to avoid it"
            )
        if any(flock.flock.bake.frame_start < 0 for flock in self.flocks):
            losses.append("Frames before 0 are left out")
        return losses

    def _all_keyed(self) -> bool:
        return all(flock.flock.bake.method == "KEYFRAMES" for flock in self.flocks)
