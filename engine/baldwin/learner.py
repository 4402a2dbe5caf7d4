"""Evolved networks as the members of an ensemble."""

from engine.baldwin.fitted import FittedNetwork
from engine.baldwin.process import NetworkEvolution
from engine.ensembles.learners.evolved import evolved_learner

NetworkLearner = evolved_learner(
    "baldwin", NetworkEvolution, FittedNetwork, {"population": 64, "generations": 20}
)
