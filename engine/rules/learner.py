"""Rule sets as the members of an ensemble."""

from engine.ensembles.learners.evolved import evolved_learner
from engine.rules.fitted import FittedRules
from engine.rules.process import RuleEvolution

RuleLearner = evolved_learner(
    "gabil",
    RuleEvolution,
    FittedRules,
    {"population": 200, "generations": 100},
    derived=("condition_cost", "max_rules"),
)
