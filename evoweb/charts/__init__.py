"""Charts of an engine result, for the site and for notebooks. They need no Django settings.

A new chart is a subclass of `Chart` and one line below. Pages show them in this order.
"""

import logging
from collections.abc import Container
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.errors import InputError
from engine.result import Result
from engine.settings import Registry, suggest
from evoweb.charts.chart import TABS, Chart, Data, Scene

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from evoweb.comparing.results import ResultComparison, Results

CHARTS = Registry(
    "charts",
    kinds_of_learning="evoweb.charts.baldwin.learning:KindsOfLearning",
    kinds_trainable="evoweb.charts.baldwin.learning:KindsTrainable",
    kinds_diversity="evoweb.charts.baldwin.learning:KindsDiversity",
    diversity_by_performance="evoweb.charts.baldwin.learning:DiversityByPerformance",
    innate_and_learned="evoweb.charts.baldwin.learning:InnateAndLearned",
    trainable_share="evoweb.charts.baldwin.learning:TrainableShare",
    response="evoweb.charts.circuits.filters:Response",
    pass_band="evoweb.charts.circuits.filters:PassBand",
    hits_and_parts="evoweb.charts.circuits.filters:HitsAndParts",
    schematic="evoweb.charts.circuits.filters:Schematic",
    parts="evoweb.charts.circuits.filters:PartsList",
    formula_value="evoweb.charts.evolution.fitness:FormulaValue",
    fitness="evoweb.charts.evolution.fitness:Fitness",
    rule_accuracy="evoweb.charts.rules:RuleAccuracy",
    rule_counts="evoweb.charts.rules:RuleCounts",
    strategy_genes="evoweb.charts.rules:StrategyGenes",
    best_by_evaluations="evoweb.charts.evolution.fitness:BestByEvaluations",
    crowding="evoweb.charts.evolution.fitness:Crowding",
    fitness_distribution="evoweb.charts.evolution.fitness:FitnessDistribution",
    program_error="evoweb.charts.programs.population:ProgramError",
    program_size="evoweb.charts.programs.population:ProgramSize",
    island_best="evoweb.charts.evolution.islands:IslandBest",
    island_mean="evoweb.charts.evolution.islands:IslandMean",
    island_diversity="evoweb.charts.evolution.islands:IslandDiversity",
    schema_theorem="evoweb.charts.evolution.schemas:SchemaTheorem",
    schema_factors="evoweb.charts.evolution.schemas:SchemaFactors",
    condition_selection="evoweb.charts.evolution.schemas:SchemaSelection",
    schema_fitness="evoweb.charts.evolution.schemas:SchemaFitness",
    schema_counts="evoweb.charts.evolution.schemas:SchemaCounts",
    common_conditions="evoweb.charts.rules:CommonConditions",
    growing_schemas="evoweb.charts.evolution.schemas:GrowingSchemas",
    common_subtrees="evoweb.charts.programs.population:CommonSubtrees",
    price_terms="evoweb.charts.evolution.price:PriceTerms",
    price_totals="evoweb.charts.evolution.price:PriceTotals",
    drift="evoweb.charts.evolution.price:SelectionAndDrift",
    schema_price="evoweb.charts.evolution.price:SchemaPrice",
    predicted_terms="evoweb.charts.evolution.price:PredictedTerms",
    predicted_change="evoweb.charts.evolution.price:PredictedChange",
    size_price="evoweb.charts.tabular.trait_price:SizePrice",
    trainable_price="evoweb.charts.tabular.trait_price:TrainablePrice",
    predicted_size="evoweb.charts.tabular.trait_price:PredictedSize",
    ni_price="evoweb.charts.tabular.trait_price:NIPrice",
    predicted_ni="evoweb.charts.tabular.trait_price:PredictedNI",
    information_by_force="evoweb.charts.tabular.trait_price:InformationByForce",
    pair_prediction="evoweb.charts.tabular.trait_price:PairPrediction",
    infinite_population="evoweb.charts.evolution.price:InfinitePopulation",
    locus_information="evoweb.charts.evolution.loci:LocusInformation",
    locus_joint_ni="evoweb.charts.evolution.loci:LocusJointNI",
    growing_program="evoweb.charts.circuits.filters:GrowingProgram",
    gene_pool="evoweb.charts.evolution.population:GenePool",
    fittest_program="evoweb.charts.programs.population:FittestProgram",
    individuals="evoweb.charts.evolution.population:Individuals",
    fitness_by_size="evoweb.charts.programs.population:FitnessBySize",
    inheritance="evoweb.charts.evolution.population:Inheritance",
    offspring="evoweb.charts.evolution.population:Offspring",
    heritability="evoweb.charts.tabular.heredity:HeritabilityOverTime",
    evolvability="evoweb.charts.tabular.heredity:Evolvability",
    child_against_parents="evoweb.charts.tabular.heredity:ChildAgainstParents",
    child_against_joint="evoweb.charts.tabular.heredity:ChildAgainstJoint",
    heritability_by_operator="evoweb.charts.tabular.heredity:HeritabilityByOperator",
    best_rules="evoweb.charts.rules:BestRules",
    against_tree="evoweb.charts.rules:AgainstTree",
    network="evoweb.charts.baldwin.network:NetworkDrawing",
    best_life="evoweb.charts.baldwin.network:BestLife",
    saved_ensemble="evoweb.charts.tabular.final_ensemble:SavedEnsemble",
    errors="evoweb.charts.ensembles.errors:ErrorByRound",
    member_errors="evoweb.charts.ensembles.errors:MemberErrors",
    confusion="evoweb.charts.ensembles.errors:Confusion",
    residuals="evoweb.charts.ensembles.errors:Residuals",
    importance="evoweb.charts.ensembles.errors:Importance",
    ensemble_measures="evoweb.charts.tabular.information:EnsembleMeasures",
    ensemble_entropies="evoweb.charts.tabular.information:EnsembleEntropies",
    ensemble_members="evoweb.charts.tabular.pairs:EnsembleMembers",
    member_information="evoweb.charts.ensembles.members:MemberInformation",
    member_joint_ni="evoweb.charts.ensembles.members:MemberJointNI",
    pair_texts="evoweb.charts.tabular.pairs:PairTexts",
    candidate_joint_ni="evoweb.charts.tabular.pairs:CandidateJointNI",
    joint_table="evoweb.charts.tabular.pairs:JointTable",
    population_information="evoweb.charts.tabular.information:PopulationInformation",
    divergence="evoweb.charts.tabular.information:Divergence",
    function_information="evoweb.charts.tabular.building_blocks:FunctionInformation",
    function_choice="evoweb.charts.tabular.building_blocks:FunctionChoice",
    terminals="evoweb.charts.tabular.building_blocks:Terminals",
    combined_information="evoweb.charts.ensembles.members:CombinedInformation",
    tuple_information="evoweb.charts.ensembles.members:TupleInformation",
    pruning="evoweb.charts.ensembles.members:Pruning",
    weighted_errors="evoweb.charts.ensembles.boosting:WeightedErrors",
    votes="evoweb.charts.ensembles.boosting:Votes",
    margins="evoweb.charts.ensembles.boosting:Margins",
    hardest_rows="evoweb.charts.ensembles.boosting:HardestRows",
    code_matrix="evoweb.charts.ensembles.codes:CodeMatrix",
    code_distances="evoweb.charts.ensembles.codes:CodeDistances",
    stacking_weights="evoweb.charts.ensembles.stacking:StackingWeights",
    typeset_formula="evoweb.charts.programs.front:TypesetFormula",
    front="evoweb.charts.programs.front:Front",
    formula_tree="evoweb.charts.programs.front:FormulaTree",
    front_table="evoweb.charts.programs.front:FrontTable",
    final_confusion="evoweb.charts.tabular.held_out:FinalConfusion",
    final_residuals="evoweb.charts.tabular.held_out:FinalResiduals",
    final_ensemble="evoweb.charts.tabular.final_ensemble:FinalEnsemble",
    member="evoweb.charts.ensembles.member_drawing:MemberDrawing",
)


def available(result: Result) -> dict[str, Chart]:
    """The charts that apply to a result, by name."""
    _check_is_result(result)
    every = {name: CHARTS[name]() for name in CHARTS.paths}
    return {name: chart for name, chart in every.items() if _is_for(chart, result)}


def _check_is_result(result: object) -> None:
    if not isinstance(result, Result):
        reason = f"give one run's result first (got a {type(result).__name__})."
        raise InputError(f"{reason} For several runs, use charts.compare.", "result")


def _is_for(chart: Chart, result: Result) -> bool:
    try:
        return not (chart.per_row and result.rows_withheld) and chart.applies(result)
    except Exception:
        if type(chart).__module__.startswith("evoweb."):
            raise
        logging.getLogger(__name__).exception("A plug-in's chart is left out")  # not every page
        return False


def by_tab(result: Result, swept: Container[str] = ()) -> dict[str, dict[str, Chart]]:
    every = available(result).items()
    charts = [
        (name, chart) for name, chart in every if not chart.compares or chart.compares in swept
    ]
    tabs = {tab: {name: chart for name, chart in charts if chart.tab == tab} for tab in TABS}
    return {tab: found for tab, found in tabs.items() if found}


def chart_for(result: Result, name: str) -> Chart:
    _check_is_result(result)
    if name not in CHARTS or not _is_for(CHARTS[name](), result):
        raise InputError(f"this run has no such chart. {suggest(name, available(result))}", "chart")
    return CHARTS[name]()


def data(result: Result, name: str, step: int | None = None, **choices: Any) -> Data:
    """A chart's numbers, by default at the last step. `choices` are `Scene`'s other fields."""
    columns = chart_for(result, name).data(_scene(result, step, choices))
    return {heading: np.asarray(column) for heading, column in columns.items()}


def figure(result: Result, name: str, step: int | None = None, **choices: Any) -> "go.Figure":
    """The chart as the site draws it, with its title and note."""
    from evoweb.charts.standalone import standalone  # Plotly's objects are slow to import

    chart = chart_for(result, name)
    drawn = chart.figure(_scene(result, step, choices | {"complete": False}))
    return standalone(drawn, chart.title)


def compare(results: "Results", measure: str = "") -> "ResultComparison":
    """What the Compare page would say and draw about these results."""
    from evoweb.comparing.results import ResultComparison  # it is built on this package

    return ResultComparison(results, measure)


def _scene(result: Result, step: int | None, choices: dict[str, Any]) -> Scene:
    known = [each.name for each in fields(Scene) if not each.name.startswith(("_", "result"))]
    for key in choices:
        if key not in known:
            raise InputError(f"there is no such keyword. {suggest(key, known)}", key)
    if isinstance(arms := choices.get("arms"), list):
        choices = choices | {"arms": lambda key: arms}
    return Scene(result, result.step_number(-1 if step is None else step), **choices)
