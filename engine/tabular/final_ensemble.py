"""The thorough search for an ensemble at the end, and the read-out that makes it predict."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.analysis.ensemble_search import Chosen, EnsembleSearch
from engine.analysis.information import available_information
from engine.ensembles.learners.base import Fitted
from engine.ensembles.sample import Sample, error_of
from engine.ensembles.selection import Subset, as_discrete, fitted_read_outs
from engine.evolution.lineage import Generation
from engine.evolution.species import Genomes
from engine.models.rules import Alone, input_levels
from engine.randomness import ANALYSIS, Stream, generator, stream
from engine.records import Record
from engine.tabular.candidate_pool import choose_ensemble
from engine.tabular.predictors import Predictors
from engine.tabular.spec import TableSpec

_CANDIDATES, _SHORTLIST = 1000, 48
_ROWS = 20_000
_GLANCE = 256, 2000  # candidates and rows, where the ensemble is only shown beside the model
_WORTH_A_MEMBER = 0.02  # the share of the error that a larger ensemble has to remove
_STEP = 3 << 40


@dataclass(frozen=True)
class FinalEnsemble:
    genomes: Genomes  # the shortlist, which `Chosen.members` index
    subsets: list[Subset]  # those that were tried, by size
    best: Subset

    def summary(self, spec: TableSpec, species: Predictors) -> dict[str, Any]:
        chosen, epsilon = self.best.chosen, spec.ensemble.epsilon
        summary = {
            "ensemble": self._texts(self.best, species),
            "ensemble_read_out": self.best.read_out,
            "ensemble_sufficiency": chosen.sufficiency,
            "ensemble_necessity": chosen.information.necessity,
            "ensemble_saturated": chosen.information.saturated,
        }
        if epsilon is not None:
            summary["epsilon_sufficient"] = chosen.sufficiency >= 1 - epsilon - 1e-9
            summary["epsilon_necessary"] = chosen.information.necessity >= 1 - epsilon - 1e-9
        return summary

    def record(self, species: Predictors, test: Sample) -> list[Record]:
        return [
            {
                "members": self._texts(subset, species),
                "chosen": subset is self.best,
                "read_out": subset.read_out,
                "sufficiency": subset.chosen.sufficiency,
                "necessity": subset.chosen.information.necessity,
                "adjusted_ni": subset.chosen.information.adjusted_ni,
                "saturated": subset.chosen.information.saturated,
                "validation_error": subset.error,
                "test_error": error_of(subset.predict(test.values), test.target)
                if len(test)
                else np.nan,
            }
            for subset in self.subsets
        ]

    def _texts(self, subset: Subset, species: Predictors) -> list[str]:
        return [species.describe(self.genomes[m])["best"] for m in subset.chosen.members]


def final_ensemble(spec: TableSpec, species: Predictors, state: Generation) -> FinalEnsemble:
    """Screen the population on the gauge's rows, and then choose on many more training rows."""
    thorough, asked = spec.ensemble_predicts, spec.ensemble
    candidates, most_rows = (_CANDIDATES, _ROWS) if thorough else _GLANCE
    random = stream(spec.seed, ANALYSIS, _STEP)
    rows = _at_most(species.sample, most_rows, random)
    genomes = _shortlist(species, state, candidates, asked.max_members)
    outputs = species.outputs(genomes, species.prepare(rows.values))
    target = as_discrete(rows.target, rows.classes)
    search = EnsembleSearch(
        as_discrete(outputs, int(outputs.dtype.kind != "f")),
        target,
        available_information(rows.values, target),
        complete=species.complete and len(rows) == len(species.sample),
    )
    if asked.epsilon is not None:
        sets = [search.smallest_sufficient(asked.epsilon, asked.max_members)]
    else:
        sets = [search.best(asked.max_members)]
        sets += search.path(asked.max_members) if thorough else []
    distinct = {frozenset(chosen.members): chosen for chosen in sets}.values()
    folds = rows.folds(5, random)
    subsets = [
        _with_read_out(
            chosen, [species.member(genomes[m]) for m in chosen.members], rows, folds, random
        )
        for chosen in sorted(distinct, key=lambda chosen: len(chosen.members))
    ]
    enough = min(subset.error for subset in subsets) * (1 + _WORTH_A_MEMBER)
    good = (subset for subset in subsets if subset.error <= enough)
    return FinalEnsemble(genomes, subsets, next(good, subsets[0]))


def _shortlist(species: Predictors, state: Generation, candidates: int, most: int) -> Genomes:
    """The fittest come first, so that they win ties in information."""
    genomes = np.concatenate([state.best_genome[None], state.genomes])
    standing = species.standing(np.column_stack([state.best_scores, state.scores]))
    pool = choose_ensemble(species.gauge, genomes, standing, most, candidates, candidates)
    search, count = species.gauge.search.among(pool.codes), len(pool.codes)
    sets = [pool.chosen, search.smallest_sufficient(0, most), *search.path(most)]
    wanted = [member for chosen in sets for member in chosen.members]
    wanted += np.argsort(-pool.pairs[0, :count], kind="stable")[:8].tolist() + list(range(count))
    return genomes[pool.individuals[sorted(list(dict.fromkeys(wanted))[:_SHORTLIST])]]


def _with_read_out(
    chosen: Chosen, members: list[Fitted], rows: Sample, folds: list[np.ndarray], random: Stream
) -> Subset:
    inputs = np.column_stack([member.predict(rows.values) for member in members]).astype(float)
    read_outs = fitted_read_outs(
        rows.with_inputs(inputs, input_levels(members, False)), folds, random
    )
    if len(members) == 1 and members[0].classes == rows.classes:
        error = error_of(members[0].predict(rows.values), rows.target)
        read_outs.insert(0, (Alone(), "as it is", error))
    return Subset(chosen, tuple(members), *min(read_outs, key=lambda read_out: read_out[2]))


def _at_most(sample: Sample, count: int, random: Stream) -> Sample:
    if len(sample) <= count:
        return sample
    return sample.take(np.sort(generator(random).choice(len(sample), count, replace=False)))
