from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.encoding import Encoding
from engine.ensembles.sample import Sample
from engine.randomness import stream
from engine.rules.attributes import equal_frequency_cuts
from engine.rules.crossover import partner_cuts, splice
from engine.rules.genome import AA, DC, GENES, RuleList, pack_rules, unpack_rules
from engine.rules.mutation import Rates
from engine.rules.species import Breeding, RuleSets

H1, H2 = "10 01 1 11 10 0", "01 11 0 10 01 0"


def species_for(levels, rows=70, classes=2, seed=0, max_rules=6, seeded=False, **rates):
    draws, levels = np.random.default_rng(seed), np.array(levels)
    values = np.column_stack(
        [draws.integers(n, size=rows) if n else draws.normal(size=rows) for n in levels]
    ).astype(float)
    if seed % 2:
        values[draws.random(values.shape) < 0.1] = np.nan
    sample = Sample(values, levels, draws.integers(classes, size=rows).astype(np.int32), classes)
    columns = {f"x{i}": list(map(str, range(n))) or None for i, n in enumerate(levels)}
    encoding = Encoding(columns, "y", list(range(classes)), [])
    return RuleSets(Breeding(16, max_rules, 0.5, seeded, True, Rates(**rates)), sample, encoding)


def loci_of(genome, bits):
    """The genome as the textbook writes it, with one locus for each class."""
    rules = unpack_rules(genome, bits)
    return np.column_stack([rules.allowed, rules.conclusions]).ravel().tolist()


def genome_of(text, layout):
    loci = np.array(list(text.replace(" ", "")), int).reshape(-1, layout.bits + 1)
    return pack_rules(RuleList(loci[:, :-1] == 1, loci[:, -1]), layout)


def matches(species, genome):
    """(rules, rows), by looking each cell up."""
    allowed = unpack_rules(genome, species.layout.bits).allowed
    return allowed[:, species.examples.codes].all(axis=1)


def labels_by_lookup(species, genome):
    conclusions = unpack_rules(genome, species.layout.bits).conclusions.tolist()
    majority = Counter(sorted(species.sample.target.tolist())).most_common(1)[0][0]
    first = [[*row, True].index(True) for row in matches(species, genome).T.tolist()]
    return np.array([*conclusions, majority])[first]


tables = st.fixed_dictionaries(
    {
        "levels": st.lists(st.sampled_from([0, 0, 1, 2, 3, 31, 64, 70]), min_size=1, max_size=5),
        "rows": st.sampled_from([2, 63, 64, 65, 150]),
        "classes": st.integers(2, 5),
        "seed": st.integers(0, 999),
        "max_rules": st.sampled_from([1, 2, 6]),
        "seeded": st.booleans(),
    }
)


def test_the_textbook_cuts_have_exactly_three_partners_all_equally_likely():
    random = stream(0, 0, 0)
    drawn = Counter(partner_cuts(1, 8, 2, 5, random) for _ in range(3000))
    assert set(drawn) == {(1, 3), (1, 8), (6, 8)}
    assert min(drawn.values()) > 900


def test_the_textbook_crossover_gives_the_textbook_children():
    layout = species_for([2, 2]).layout
    one, two = genome_of(H1, layout), genome_of(H2, layout)
    children = np.zeros((2, layout.width), np.uint64)
    splice(children[0], one, 1, 8, two, 1, 3, layout.bits)
    splice(children[1], two, 1, 3, one, 1, 8, layout.bits)
    expected = ["11 10 0", "00 01 1 11 11 0 10 01 0"]
    assert children.tolist() == [genome_of(text, layout).tolist() for text in expected]


@given(st.integers(2, 6), st.integers(1, 3), st.data())
def test_partner_cuts_are_all_those_with_the_same_offsets(length, rules, data):
    a, b = sorted(data.draw(st.sets(st.integers(0, 3 * length), min_size=2, max_size=2)))
    places, random = range(rules * length + 1), stream(1, 0, 0)
    legal = {
        (c, d) for c in places for d in places[c:] if (c - a) % length == (d - b) % length == 0
    }
    assert {partner_cuts(a, b, rules, length, random) for _ in range(300)} == (legal or {(-1, -1)})


@settings(max_examples=40)
@given(tables, st.data())
def test_splicing_packed_words_equals_slicing_lists(table, data):
    species, random = species_for(**table | {"max_rules": 12}), stream(table["seed"], 0, 0)
    bits, (one, two) = species.layout.bits, species.create(2, random)
    outer, inner = loci_of(one, bits), loci_of(two, bits)
    a, b = sorted(data.draw(st.sets(st.integers(0, len(outer)), min_size=2, max_size=2)))
    c, d = partner_cuts(a, b, len(inner) // (bits + 1), bits + 1, random)
    if c >= 0 and outer[:a] + inner[c:d] + outer[b:]:
        child = one.copy()
        splice(child, one, a, b, two, c, d, bits)
        assert loci_of(child, bits) == outer[:a] + inner[c:d] + outer[b:]


@settings(max_examples=40)
@given(tables, st.sampled_from(Rates._fields), st.sampled_from([0.3, 1.0]))
def test_every_operator_leaves_rule_sets_well_formed_and_within_the_limit(table, operator, rate):
    species = species_for(**table, **{"insert_rule": 0.5} | {operator: rate})
    random, layout = stream(table["seed"], 0, 0), species.layout
    genomes = species.create(8, random)
    for operate in [species.cross, species.mutate] * 6:
        before = genomes.copy()
        applied = operate(genomes, random)
        for genome in genomes:
            rules = unpack_rules(genome, layout.bits)
            assert 1 <= len(rules.allowed) <= layout.max_rules
            assert set(rules.conclusions) <= set(range(layout.classes))
            assert rules.genes <= AA | DC
            assert (pack_rules(rules, layout) == genome).all()  # no stray bit anywhere
        if applied is None:
            assert species.sizes(genomes).sum() == species.sizes(before).sum()
        else:
            assert (genomes == before)[applied == 0].all()


@settings(max_examples=40)
@given(tables)
def test_bit_set_matching_agrees_with_looking_up_every_cell(table):
    species = species_for(**table)
    genomes, sample = species.create(6, stream(table["seed"], 0, 0)), species.sample
    expected = np.array([labels_by_lookup(species, genome) for genome in genomes])
    assert (species.outputs(genomes, species.prepare(sample.values)) == expected).all()
    assert all(
        (species.fitted(g).predict(sample.values) == e).all()
        for g, e in zip(genomes, expected, strict=True)
    )
    fitness, accuracy, _, conditions, *_ = species.evaluate(genomes, 0, None)
    assert accuracy == pytest.approx((expected == sample.target).mean(axis=1))
    assert fitness == pytest.approx(np.maximum(accuracy - 0.5 * conditions / len(sample), 0) ** 2)


def test_a_category_test_is_one_condition_and_each_excluded_range_of_a_number_is_one():
    species = species_for([60, 0], rows=200)
    allowed = np.ones((1, species.layout.bits), bool)
    allowed[0, [1, 5, 59]] = False
    allowed[0, [60, 61, 62, 63, 64, 65, 70]] = False  # the first range runs across two words
    genome = pack_rules(RuleList(allowed, np.zeros(1)), species.layout)
    assert species.evaluate(genome[None], 0, None)[3, 0] == 3


@settings(max_examples=30)
@given(tables, st.sampled_from([("add_alternative", AA), ("drop_condition", DC)]))
def test_the_two_extensions_only_generalise_and_only_where_their_gene_is_set(table, extension):
    operator, gene = extension
    species, random = species_for(**table, **{operator: 1.0}), stream(table["seed"], 0, 0)
    parents = species.create(8, random)
    children = parents.copy()
    species.mutate(children, random)
    for parent, child in zip(parents, children, strict=True):
        old, new = (unpack_rules(genome, species.layout.bits) for genome in (parent, child))
        assert (new.allowed >= old.allowed).all()
        assert (new.conclusions == old.conclusions).all()
        rules, bits = np.nonzero(new.allowed != old.allowed)
        assert bool(len(bits)) == (bool(int(parent[GENES]) & gene) and not old.allowed.all())
        if len(bits) and gene == AA:
            assert len(bits) == 1
        elif len(bits):
            span = species.attributes.span(species.layout.loci[bits[0], -1])
            assert new.allowed[rules[0], span].all()
            assert len(set(rules)) == 1 and span.start <= bits.min() <= bits.max() < span.stop


@settings(max_examples=30)
@given(tables)
def test_an_inserted_rule_puts_right_a_row_that_was_wrong(table):
    species = species_for(**table | {"max_rules": 6}, insert_rule=1.0)
    random, target = stream(table["seed"], 0, 0), species.sample.target
    parents = species.create(6, random)
    children = parents.copy()
    species.mutate(children, random)
    for parent, child in zip(parents, children, strict=True):
        wrong = labels_by_lookup(species, parent) != target
        assert (labels_by_lookup(species, child) == target)[wrong].any() == wrong.any()


def test_bits_flip_at_the_rate_asked_for():
    species, random = species_for([10, 10], per_bit=0.05), stream(0, 0, 0)
    parents = species.create(2000, random)
    children = parents.copy()
    species.mutate(children, random)
    old, new = (np.concatenate([loci_of(g, 20) for g in each]) for each in (parents, children))
    assert np.mean(old != new) == pytest.approx(0.05, abs=0.003)


def test_ties_in_fitness_go_to_fewer_rules():
    scores = np.array([[0.81, 0.81, 0.8100001], [0.9] * 3, [5, 2, 30]])
    assert np.argsort(species_for([2]).standing(scores)).tolist() == [0, 1, 2]


def test_cuts_share_the_rows_evenly_and_are_round_numbers():
    numbers, classes = np.arange(100) + 0.123456, np.arange(100) % 2
    assert equal_frequency_cuts(numbers, classes, 4).tolist() == [24.6, 49.6, 74.6]


def test_a_column_that_is_almost_all_one_value_is_still_cut():
    numbers = np.array([0.0] * 998 + [-1, 5])
    assert len(equal_frequency_cuts(numbers, np.arange(1000) % 2, 16)) == 2


def test_no_cut_is_wasted_inside_one_class():
    numbers = np.array([1, 2, 3, 4, 10, 11, 12.0])
    assert equal_frequency_cuts(numbers, numbers > 5, 16).tolist() == [7]


@pytest.mark.parametrize("pair", [(1, np.nextafter(1, 2)), (-1e308, 1e308), (5e-324, 1e-323)])
def test_a_cut_parts_its_neighbours_in_any_units(pair):
    (cut,) = equal_frequency_cuts(np.array(pair), np.arange(2), 2)
    assert pair[0] <= cut < pair[1]
