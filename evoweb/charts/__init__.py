"""Charts of an engine result, for the site and for notebooks. They need no Django settings.

A new chart is a subclass of `Chart` and one line below. Pages show them in this order.
"""

from typing import TYPE_CHECKING, Any

from engine.errors import InputError
from engine.result import Result
from engine.settings import Registry, suggest
from evoweb.charts.chart import TABS, Chart, Data, Scene

if TYPE_CHECKING:
    import plotly.graph_objects as go

CHARTS = Registry(
    "charts",
    fitness="evoweb.charts.fitness:Fitness",
    best_by_evaluations="evoweb.charts.fitness:BestByEvaluations",
    formula_value="evoweb.charts.fitness:FormulaValue",
    crowding="evoweb.charts.fitness:Crowding",
    fitness_distribution="evoweb.charts.fitness:FitnessDistribution",
    island_best="evoweb.charts.islands:IslandBest",
    island_mean="evoweb.charts.islands:IslandMean",
    island_diversity="evoweb.charts.islands:IslandDiversity",
    schema_theorem="evoweb.charts.schemas:SchemaTheorem",
    schema_factors="evoweb.charts.schemas:SchemaFactors",
    schema_fitness="evoweb.charts.schemas:SchemaFitness",
    schema_counts="evoweb.charts.schemas:SchemaCounts",
    growing_schemas="evoweb.charts.schemas:GrowingSchemas",
    price_terms="evoweb.charts.price:PriceTerms",
    price_totals="evoweb.charts.price:PriceTotals",
    drift="evoweb.charts.price:SelectionAndDrift",
    schema_price="evoweb.charts.price:SchemaPrice",
    predicted_terms="evoweb.charts.price:PredictedTerms",
    predicted_change="evoweb.charts.price:PredictedChange",
    infinite_population="evoweb.charts.price:InfinitePopulation",
    locus_information="evoweb.charts.loci:LocusInformation",
    locus_joint_ni="evoweb.charts.loci:LocusJointNI",
    gene_pool="evoweb.charts.population:GenePool",
    individuals="evoweb.charts.population:Individuals",
    inheritance="evoweb.charts.population:Inheritance",
    offspring="evoweb.charts.population:Offspring",
    errors="evoweb.charts.errors:ErrorByRound",
    member_errors="evoweb.charts.errors:MemberErrors",
    confusion="evoweb.charts.errors:Confusion",
    residuals="evoweb.charts.errors:Residuals",
    importance="evoweb.charts.errors:Importance",
    member_information="evoweb.charts.members:MemberInformation",
    member_joint_ni="evoweb.charts.members:MemberJointNI",
    combined_information="evoweb.charts.members:CombinedInformation",
    tuple_information="evoweb.charts.members:TupleInformation",
    pruning="evoweb.charts.members:Pruning",
    weighted_errors="evoweb.charts.boosting:WeightedErrors",
    votes="evoweb.charts.boosting:Votes",
    margins="evoweb.charts.boosting:Margins",
    hardest_rows="evoweb.charts.boosting:HardestRows",
    code_matrix="evoweb.charts.codes:CodeMatrix",
    code_distances="evoweb.charts.codes:CodeDistances",
    stacking_weights="evoweb.charts.stacking:StackingWeights",
    member="evoweb.charts.member_drawing:MemberDrawing",
)


def available(result: Result) -> dict[str, Chart]:
    """The charts that apply to a result, by name."""
    every = {name: CHARTS[name]() for name in CHARTS.paths}
    return {name: chart for name, chart in every.items() if chart.applies(result)}


def by_tab(result: Result) -> dict[str, dict[str, Chart]]:
    charts = available(result).items()
    tabs = {tab: {name: chart for name, chart in charts if chart.tab == tab} for tab in TABS}
    return {tab: found for tab, found in tabs.items() if found}


def chart_for(result: Result, name: str) -> Chart:
    if name not in CHARTS or not CHARTS[name]().applies(result):
        raise InputError(f"this run has no such chart. {suggest(name, available(result))}", "chart")
    return CHARTS[name]()


def data(result: Result, name: str, step: int | None = None, **choices: Any) -> Data:
    """A chart's numbers, by default at the last step. `choices` are `Scene`'s other fields."""
    return chart_for(result, name).data(_scene(result, step, choices))


def figure(result: Result, name: str, step: int | None = None, **choices: Any) -> "go.Figure":
    """The chart as the site draws it, with its title."""
    import plotly.graph_objects as go

    chart = chart_for(result, name)
    drawn = go.Figure(chart.figure(_scene(result, step, choices | {"complete": False})))
    return drawn.update_layout(title=chart.title, template="plotly_white")


def _scene(result: Result, step: int | None, choices: dict[str, Any]) -> Scene:
    return Scene(result, int(result.steps[-1]) if step is None else step, **choices)
