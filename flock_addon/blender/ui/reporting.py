"""Bad input as a message, never a traceback."""

from collections.abc import Iterable
from typing import Any

from bpy.types import Context, Operator

from ...errors import FlockError
from ...memory import running_out_explained
from .. import migration


def refuse(operator: Operator, error: FlockError) -> set[Any]:
    operator.report({"ERROR"}, str(error))
    return {"CANCELLED"}


class ReportingOperator(Operator):
    """Write `run`, and raise FlockError for what the artist must fix."""

    def run(self, context: Context) -> None:
        raise NotImplementedError

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            self.report({"WARNING"}, warning)

    def execute(self, context: Context) -> set[Any]:
        try:
            with running_out_explained():
                migration.upgrade(context.scene)  # an older flock may have been appended
                self.run(context)
        except FlockError as error:
            return refuse(self, error)
        return {"FINISHED"}
