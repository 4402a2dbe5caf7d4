"""Everything that a user can do to an experiment. Pages and the API both come through here.

Bad input, or an action that does not apply, raises InputError.
"""

from evoweb.experiments.actions.controlling import cancel, pause, resume, retriable, retry
from evoweb.experiments.actions.creating import (
    clone,
    create,
    enqueue,
    made_with,
    planned_runs,
    rename,
)
from evoweb.experiments.actions.extending import (
    add_baseline,
    add_replicates,
    extend,
    remove_baseline,
)
from evoweb.experiments.actions.following import add_schema, remove_schema, request_replay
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
    "made_with",
    "pause",
    "planned_runs",
    "remove_baseline",
    "remove_schema",
    "rename",
    "request_replay",
    "resume",
    "retriable",
    "retry",
]
