"""The rows of one split, encoded by what its training rows hold."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from engine.data.encoding import Encoding, columns_of, learn_encoding
from engine.data.splits import Plan, Split, at_rows
from engine.ensembles.sample import Sample
from engine.randomness import Stream
from engine.records import Record
from engine.tabular.column_choice import informative_sets

if TYPE_CHECKING:
    from engine.data.table import Table


@dataclass(frozen=True, eq=False)
class Fold:
    """A species is given `train` and `encoding` only: the test rows are there to be scored."""

    encoding: Encoding
    train: Sample
    test: Sample
    terminals: list[Record] = field(default_factory=list)  # the sets of columns chosen, if any
    dropped: tuple[str, ...] = ()  # the other columns

    def informative(self, random: Stream) -> Fold:
        """With only those columns that inform the target on the training rows."""
        names, sets = list(self.encoding.columns), informative_sets(self.train, random)
        places = sorted(place for chosen in sets for place in chosen.members)
        columns = {names[place]: self.encoding.columns[names[place]] for place in places}
        with_blanks = [name for name in self.encoding.with_blanks if name in columns]
        encoding = replace(self.encoding, columns=columns, with_blanks=with_blanks)
        train, test = (
            rows.with_inputs(rows.values.take(places, 1), encoding.levels)
            for rows in (self.train, self.test)
        )
        terminals = [
            {
                "columns": [names[place] for place in chosen.members],
                "information": vars(chosen.information),
            }
            for chosen in sets
        ]
        return Fold(encoding, train, test, terminals, tuple(n for n in names if n not in columns))


def encode_fold(table: Table, inputs: list[str], plan: Plan, split: Split) -> Fold:
    cells = columns_of(table, inputs)
    encoding = learn_encoding(cells, table.target, split.train)
    test_cells = columns_of(table.test, inputs) if split.separate and table.test else cells
    together = at_rows(plan.groups, split.train), at_rows(plan.copies, split.train)
    classes = len(encoding.classes or ())
    train, test = (
        (encoding.matrix(source, rows), encoding.levels, source.values[table.target][rows], classes)
        for source, rows in ((cells, split.train), (test_cells, split.test))
    )
    return Fold(encoding, Sample(*train, *together), Sample(*test))
