"""The actions that apply to an experiment now. Its page offers no others."""

from evoweb.experiments import actions
from evoweb.experiments.baselines import has_baseline
from evoweb.experiments.definitions import length_key
from evoweb.experiments.models import Experiment, Run
from evoweb.jobs.models import Status


def offers(experiment: Experiment, shown: Run) -> dict[str, bool]:
    own = experiment.runs.filter(is_baseline=False)
    spec = (own[0] if shown.is_baseline else shown).spec
    can_run = not experiment.lost_its_table
    can_go_on = own.exclude(status__in=[Status.CANCELLED, Status.FAILED]).exists()
    return {
        "run": can_run,
        "retry": actions.retriable(experiment).exists(),
        "extend": can_run and can_go_on and spec.get(length_key(spec)) is not None,
        "baseline": has_baseline(spec) and not experiment.baseline,
        "follow": can_run and "schemata" in shown.spec and not shown.replay_error,
    }
