"""The method `gabil`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from engine.bits.mutation import MUTATIONS, BitMutation, OneBit
from engine.data.builtin import TABLES
from engine.errors import InputError
from engine.evolution.spec import chosen_problem
from engine.records import Record
from engine.rules.concepts import CONCEPTS
from engine.rules.conditions import Condition
from engine.rules.crossover import RuleCrossover
from engine.rules.mutation import Rates
from engine.rules.process import RuleEvolution
from engine.rules.species import Breeding
from engine.rules.view import RulesView, wording_of
from engine.settings import BASIC, Choice
from engine.tabular.spec import Costs, TableSpec

if TYPE_CHECKING:
    from engine.data.table import Outline, Table

PROBLEMS = Choice(CONCEPTS, TABLES)
MAX_RULES, MAX_SCHEMATA = 500, 32
FOLLOWED_COLUMNS = 6
STRATEGY_FLIPS = 0.01  # the chance that one of a child's two strategy genes flips
MAX_POPULATION_BYTES, MAX_TABLE_BYTES = 256 * 2**20, 2 * 2**30

TEXTBOOK: dict[str, Any] = {
    "method": "gabil",
    "population": 100,
    "elites": 0,
    "selection": {"name": "proportionate"},
    "crossover": {"rate": 0.6},
    "mutation": {"name": "one_bit", "rate": 0.001},
    "first_rules": "random",
    "condition_cost": 0,
    "add_alternative": 0,
    "drop_condition": 0,
    "evolve_strategy": False,
    "adjust_condition": 0,
    "insert_rule": 0,
    "delete_rule": 0,
}
EXTENSIONS = {"add_alternative": 0.01, "drop_condition": 0.6}  # at the textbook's rates


def _chance(default: float, title: str, of: str) -> Any:
    return Field(default, ge=0, le=1, title=title, description=f"The chance that {of}")


class Gabil(TableSpec):
    """Evolve a list of IF-THEN rules that classifies a table, and that people can read."""

    title: ClassVar[str] = "Rule sets (GABIL)"
    schema_hint: ClassVar[str] = "A column's name, or Outlook:011"

    method: Literal["gabil"] = "gabil"
    problem: Annotated[Any, PROBLEMS] | None = Field(
        None, description="A built-in table. Leave it out to use your own.", json_schema_extra=BASIC
    )
    crossover: RuleCrossover = Field(
        default_factory=RuleCrossover, description="How two rule sets recombine."
    )
    mutation: Annotated[BitMutation, Choice(MUTATIONS)] = Field(
        default_factory=OneBit, description="How bits flip. A class changes to another class."
    )
    condition_cost: float = Field(
        0.8,
        ge=0,
        le=1e6,
        title="Cost of a condition",
        description="The training rows that a condition must put right to pay for itself. "
        "Raise it for shorter rules. By default it is lower with many classes.",
        json_schema_extra=BASIC,
    )
    max_rules: int = Field(
        30, ge=1, le=MAX_RULES, title="Most rules", description="No operator makes a longer set."
    )
    intervals: int = Field(
        16, ge=2, le=255, description="A number is cut into this many, with equally many rows."
    )
    first_rules: Literal["seeded", "random"] = Field(
        "seeded", description="The first generation's rules: seeded from rows, or random bits."
    )
    add_alternative: float = _chance(0.01, "AddAlternative", "a condition allows one more value.")
    drop_condition: float = _chance(0.2, "DropCondition", "a child loses one condition.")
    evolve_strategy: bool = Field(
        True,
        title="AA and DC genes",
        description="Two more genes say whether AddAlternative and DropCondition may act on an "
        "individual, and evolve with it. Without them, both always may.",
    )
    adjust_condition: float = _chance(
        0.2, "Adjust a condition", "a threshold moves one interval, or a category changes sides."
    )
    insert_rule: float = _chance(
        0.2, "Insert a rule", "a child gains a rule seeded from a row that it gets wrong."
    )
    delete_rule: float = _chance(0.1, "Delete a rule", "a child loses a rule.")
    schemata: list[str] = Field(
        default_factory=list,
        title="Conditions to follow",
        max_length=MAX_SCHEMATA,
        description="A column's name, for any condition on it, or Outlook:011 for one with these "
        "bits (* is either). By default, the first columns.",
    )

    @classmethod
    def defaults(cls, raw: dict[str, Any], table: Outline | None) -> dict[str, Any]:
        defaults = super().defaults(raw, table) | {
            "population": 500,
            "generations": 300,
            "target_fitness": 1.0,
            "selection": {"name": "tournament", "size": 5},
            "mutation": {"name": "one_bit", "rate": 0.1},
        }
        if table is None:
            defaults["problem"] = {"name": "play_tennis"}
            problem = chosen_problem(raw, PROBLEMS, "play_tennis")
            table = problem.outline
            if problem.name == "play_tennis":  # too few days to spare any, or to pay for conditions
                defaults |= {"validation": {"name": "none"}, "condition_cost": 0.1}
                defaults |= {"population": 100, "generations": 100}
        classes = max(table.classes, 2)
        return {
            "condition_cost": round(0.8 * (2 / classes) ** 0.5, 2),
            "max_rules": min(max(30, 3 * classes), MAX_RULES),
            "schemata": table.inputs[:FOLLOWED_COLUMNS],
            # On a small table, a study in every opening generation would outweigh the run.
            "study_interval": 16 if table.rows < 1000 else None,
        } | defaults

    @field_validator("schemata")
    @classmethod
    def _without_repeats(cls, texts: list[str]) -> list[str]:
        return list(dict.fromkeys(texts))

    @property
    def breeding(self) -> Breeding:
        flips = {self.mutation.name: self.mutation.rate}
        others = {key: getattr(self, key) for key in Rates._fields[2:-1]}
        rates = Rates(**flips, **others, strategy=STRATEGY_FLIPS * self.evolve_strategy)
        seeded = self.first_rules == "seeded"
        return Breeding(
            self.intervals, self.max_rules, self.condition_cost, seeded, self.evolve_strategy, rates
        )

    def check(self, table: Outline | None) -> None:
        super().check(table)
        outline = self.outline(table)
        assert outline is not None
        if outline.task == "regression":
            raise InputError(
                f"rules predict classes, but {outline.target!r} is a number. "
                "Use gp or bagging, or read the target as classes.",
                "method",
            )
        if self.mutation.name not in Rates._fields[:2]:
            raise InputError("rule sets mutate by per_bit or one_bit.", "mutation.name")
        for text in self.schemata:
            Condition.parse(text, outline.inputs).check(outline.inputs)
        self._check_size(outline)

    def _check_size(self, table: Outline) -> None:
        bits = self._bits(table)
        if bits * table.rows / 8 > MAX_TABLE_BYTES:
            reason = "the table's bit sets would take over 2 GB. Use fewer intervals, or a sample."
            raise InputError(reason, "intervals")
        each = self.costs(table).genome_bytes
        if self.population * each > MAX_POPULATION_BYTES:
            raise InputError(
                f"with {self.max_rules} rules on {len(table.inputs):,} columns, the limit is "
                f"{int(MAX_POPULATION_BYTES / each):,}.",
                "population",
            )

    def _bits(self, table: Outline) -> int:
        """Roughly: an outline does not tell which columns are numbers."""
        return len(table.inputs) * min(self.intervals, table.rows) + table.categories

    def costs(self, table: Outline | None) -> Costs:
        assert table is not None
        bits, rules = self._bits(table), min(self.max_rules, table.classes + table.rows**0.5 / 4)
        genome_bytes = (self.max_rules + table.classes) * (bits / 8 + 16)
        nanoseconds = 400 + rules * (30 + table.rows / 200) + genome_bytes / 3
        ending = 3e-4 * len(table.inputs) + 1e-3 * table.classes
        return Costs(nanoseconds / 1e9, genome_bytes, bits * table.rows / 4, ending)

    def process(self, table: Table | None) -> RuleEvolution:
        return RuleEvolution.on_table(self, table)

    def view(self, index: int, kept: Record, report: Record) -> RulesView:
        return RulesView(kept, report, self)

    def schema_labels(self, report: Record) -> dict[str, str]:
        """The followed conditions in the table's own words."""
        wording = wording_of(report)
        columns = list(wording.columns)
        return {text: Condition.parse(text, columns).label(wording) for text in self.schemata}
