"""Bad input as a message, never a traceback."""

from typing import Any

from bpy.types import Context, Operator

from ...errors import FlockError
from ...memory import running_out_explained
from .. import migration


class ReportingOperator(Operator):
    """Write `run`, and raise FlockError for what the artist must mend."""

    def run(self, context: Context) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> set[Any]:
        try:
            with running_out_explained():
                migration.upgrade(context.scene)  # an older flock may have been appended
                self.run(context)
        except FlockError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}
