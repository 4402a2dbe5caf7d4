"""Looking more closely at what has run: following schemas, and replaying generations."""

from functools import partial

from engine.errors import InputError
from engine.spec import METHODS
from evoweb.experiments import replays
from evoweb.experiments.actions.editing import Draft, edit
from evoweb.experiments.definitions import Keys
from evoweb.experiments.models import Experiment, Run
from evoweb.experiments.tables import require_tables
from evoweb.jobs.models import Job


def add_schema(source: Experiment | Run, schema: str) -> Job | None:
    """Have every arm that it fits follow a schema. It must fit a run that is given, or any arm.

    Gives a job that is still filling in the generations already run, if there is one.
    """
    run, experiment = (source, source.experiment) if isinstance(source, Run) else (None, source)
    if run and "schemata" not in run.spec:
        raise InputError("this method has no schemas to follow.", "schema")
    if run and run.replay_error:
        raise InputError(f"this run cannot be replayed. {run.replay_error}", "schema")
    edit(experiment, partial(_following, schema, run))
    run = run or experiment.runs.all()[0]
    return replays.schema_job(run, METHODS[run.spec["method"]].schema_text(schema))


def remove_schema(experiment: Experiment, schema: str) -> None:
    edit(experiment, partial(_not_following, schema))


def request_replay(run: Run, index: int) -> Job | None:
    """Have a worker recompute a generation. None once `stored.result(run).at(index)` works."""
    if run.step is None or not 0 <= index <= run.step:
        raise InputError(f"this run has not reached {index}.", "generation")
    if run.populations.filter(index=index).exists() or not run.populations.exists():
        return None
    if run.replay_error:
        raise InputError(f"this run cannot be replayed. {run.replay_error}", "generation")
    require_tables(run)
    return replays.request_generation(run, index)


def _following(schema: str, shown: Run | None, draft: Draft) -> Draft:
    _check_not_swept(draft)
    changes: list[Keys] = []
    refusals = []
    for place, spec in enumerate(draft.specs):
        try:
            changes.append(_with_schema(draft, place, spec, schema))
        except InputError as error:
            changes.append({})
            refusals.append(InputError(error.reason, "schema"))
            if shown in draft.runs[place]:
                raise refusals[-1] from None
    if len(refusals) == len(changes):
        raise refusals[0]
    return draft.with_keys(changes)


def _with_schema(draft: Draft, place: int, spec: Keys, typed: str) -> Keys:
    if "schemata" not in spec:
        raise InputError("this method has no schemas to follow.")
    schema = METHODS[spec["method"]].schema_text(typed)
    if schema in spec["schemata"]:
        return {}
    wider = draft.spec_with(place, {"schemata": [*spec["schemata"], schema]})
    return {"schemata": wider["schemata"]}


def _not_following(typed: str, draft: Draft) -> Draft:
    _check_not_swept(draft)
    changes: list[Keys] = []
    for spec in draft.specs:
        followed, schema = spec.get("schemata", []), METHODS[spec["method"]].schema_text(typed)
        others = [each for each in followed if each != schema]
        changes.append({"schemata": others} if schema in followed else {})
    return draft.with_keys(changes)


def _check_not_swept(draft: Draft) -> None:
    if any(key.partition(".")[0] == "schemata" for key in draft.definition.sweep):
        raise InputError("this batch sweeps over its schemas. Clone it to change them.", "schema")
