"""Everything that a user can do to an experiment. Pages and the API both come through here.

Bad input, or an action that does not apply, raises InputError.
"""

from evoweb.experiments.actions.controlling import cancel, pause, resume, retry
from evoweb.experiments.actions.creating import (
    add_replicates,
    clone,
    create,
    enqueue,
    planned_runs,
    rename,
)
from evoweb.experiments.actions.extending import add_baseline, add_schema, extend, request_replay
from evoweb.experiments.deleting import delete_experiment as delete

__all__ = [
    "add_baseline",
    "add_replicates",
    "add_schema",
    "cancel",
    "clone",
    "create",
    "delete",
    "enqueue",
    "extend",
    "pause",
    "planned_runs",
    "rename",
    "request_replay",
    "resume",
    "retry",
]
