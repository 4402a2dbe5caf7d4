import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import engine
from engine.data.table import Outline
from engine.estimators import GabilClassifier
from engine.records import pack, unpack
from engine.rules.concepts import Disjunction, PlayTennis
from engine.rules.genome import RuleList, pack_rules
from engine.rules.spec import TEXTBOOK
from engine.runner import Runner, join_histories
from engine.spec import parse_spec

SMALL = {"method": "gabil", "population": 60, "generations": 25, "seed": 1}


@cache
def messy_table():
    draws = np.random.default_rng(0)
    size, colour = draws.normal(size=300) * 1e-6, draws.choice(["red", "<b>", "a, b", "x"], 300)
    label = np.where(colour == "red", "hot", np.where(size > 0, "big", "small"))
    frame = pd.DataFrame({"the size": size, "class": colour, "noise": draws.random(300)})
    frame.loc[:20, "the size"], label[:21] = np.nan, "lost"
    return engine.read_table(frame.assign(label=label), target="label")


@cache
def messy_result():
    return engine.run(SMALL | {"generations": 60}, messy_table())


def test_play_tennis_is_learned_as_two_readable_rules():
    result = engine.run({"method": "gabil", "seed": 0})
    days = PlayTennis().table().frame
    assert result.predict(days).tolist() == days["PlayTennis"].tolist()
    assert {
        (rule.sentence, rule.cover, rule.accuracy, rule.bits) for rule in result.at(-1).rules
    } == {
        ("IF Outlook = Sunny AND Humidity = High THEN PlayTennis = no", 3, 1, "100 111 10 11 01"),
        ("IF Outlook = Rain AND Wind = Strong THEN PlayTennis = no", 2, 1, "001 111 11 10 01"),
        ("ELSE PlayTennis = yes", 9, 1, ""),
    }


def test_the_textbook_system_scores_accuracy_squared_and_stops_when_all_is_right():
    result = engine.run(TEXTBOOK | {"seed": 0, "generations": 30})
    step = result.at(-1)
    assert step.fitness == pytest.approx(step.traits["accuracy"] ** 2, abs=1e-15)
    assert "mean_add_alternative" not in result.history
    solved = engine.run(SMALL | {"condition_cost": 0, "generations": 100}).summary
    assert (solved["stop_reason"], solved["solved"]) == ("target_fitness", True)


@pytest.mark.parametrize(
    ("n", "m", "true_cases"), [(1, 1, 64), (1, 3, 4), (2, 1, 112), (4, 1, 175)]
)
def test_the_ndmc_concepts_hold_in_as_many_cases_as_they_should(n, m, true_cases):
    frame = Disjunction(disjuncts=n, conjuncts=m).table().frame
    assert len(frame.drop_duplicates()) == 256
    assert (frame["class"] == 1).sum() == true_cases


def test_many_classes_numbers_and_blanks_are_learned_and_said_in_the_tables_words():
    summary = messy_result().summary
    assert summary["test_error"] < 0.05
    assert "the size" in summary["best"]
    assert re.search(r"THEN label = (hot|big|small|lost)", summary["best"])


@pytest.mark.parametrize(
    ("column", "bits", "words"),
    [
        (1, "0100", "class = a, b"),
        (1, "1011", "class ≠ a, b"),
        (1, "1001", "class in {<b>, x}"),
        (1, "0000", "class in {}"),
        (0, "001", "the size is blank"),
        (0, "110", "the size is not blank"),
        (0, "100", "the size ≤ 2.5"),
        (0, "011", "(the size > 2.5 OR the size is blank)"),
    ],
)
def test_a_condition_reads_as_it_matches(column, bits, words):
    frame = pd.DataFrame(
        {"the size": [2, 3, np.nan, 3] * 3, "class": ["<b>", "a, b", "red", "x"] * 3}
    )
    table = engine.read_table(frame.assign(y=list("abab") * 3), types={"the size": "number"})
    wording = engine.run(SMALL | {"generations": 0, "validation": "none"}, table).at(0).wording
    assert wording.condition(column, np.array(list(bits)) == "1") == words


def test_dead_rules_are_left_out_and_a_rule_without_conditions_becomes_the_default():
    species = parse_spec({"method": "gabil"}).process(None).species
    texts = ["1001111111", "1001111011", "0001111111", "1111111111", "0101111111"]
    allowed = np.array([list(text) for text in texts]) == "1"
    genome = pack_rules(RuleList(allowed, np.array([0, 1, 0, 1, 0])), species.layout)
    assert species.describe(genome)["best"].splitlines() == [
        "IF Outlook = Sunny THEN PlayTennis = yes",
        "ELSE PlayTennis = no",
    ]


def test_the_shown_covers_and_accuracies_add_up_to_the_training_error():
    result = messy_result()
    rules = [rule for rule in result.at(-1).rules if rule.cover]
    assert sum(rule.cover for rule in rules) == 225
    right = sum(rule.cover * rule.accuracy for rule in rules)
    assert right / 225 == pytest.approx(1 - result.summary["train_error"])


def test_the_saved_and_the_exported_model_predict_alike_even_on_rows_unlike_any_seen():
    result, rows = messy_result(), messy_table().frame.astype({"class": object}).head(60)
    rows.loc[30:35, "class"], rows.loc[36:40, "noise"], rows.loc[41, "the size"] = (
        "new",
        np.nan,
        1e300,
    )
    exported = {}
    exec(result.export("python"), exported)
    expected = result.predict(rows).tolist()
    assert [exported["predict"](row) for row in rows.to_dict("records")] == expected
    model = engine.load_model(result.model.to_bytes())
    assert np.array(model.classes)[model.probabilities(rows).argmax(axis=1)].tolist() == expected


@pytest.mark.parametrize("name", ["starts", "known", "blank", "conclusions"])
def test_a_damaged_model_file_is_refused(name):
    record = unpack(messy_result().model.to_bytes())
    part = record["members"]["arrays"]["gabil"][name]
    part["data"] = part["data"] + 1000
    with pytest.raises(engine.InputError, match="damaged"):
        engine.load_model(pack(record))


@pytest.mark.parametrize("validation", ["holdout", {"name": "cv", "folds": 3}])
def test_the_tree_beside_it_is_the_one_that_the_tree_method_grows(validation):
    shared = {"problem": "wine", "seed": 3, "validation": validation}
    rules = engine.run(SMALL | shared | {"generations": 2}).summary
    tree = engine.run({"method": "tree"} | shared).summary
    assert rules["tree_test_error"] == tree["test_error"]


@pytest.mark.parametrize(
    "keys",
    [
        *(
            {"selection": name}
            for name in ["proportionate", "rank", "lexicase", "pair_information"]
        ),
        {"survival": "best", "sharing_radius": 0.1},
        {"survival": "ensemble"},
        {"islands": {"count": 3, "interval": 4, "migrants": 2}},
        {"terminals": "information", "mutation": {"name": "per_bit", "rate": 0.01}},
    ],
    ids=str,
)
def test_every_scheme_makes_progress_and_prices_terms_sum_to_the_change(keys):
    history = engine.run(SMALL | keys, messy_table()).history
    forces = ["selection", "crossover", "mutation", "survival", "migration"]
    for trait, level in [
        ("", history["mean_fitness"]),
        ("[class]", history["schema_count[class]"] / 60),
    ]:
        total = sum(history.get(f"price_{force}{trait}", 0) for force in forces)
        assert total[1:] == pytest.approx(np.diff(level), abs=1e-9)
    assert history["best_fitness"].max() > history["best_fitness"][0]


def test_a_run_that_is_stored_and_resumed_at_every_step_has_the_same_history():
    table, parts, checkpoint = messy_table(), [], None
    spec = parse_spec(SMALL | {"generations": 8}, table.outline)
    for _ in range(9):
        runner = Runner(spec, table, checkpoint and unpack(checkpoint))
        parts.append(runner.advance(0).history)
        checkpoint = pack(runner.checkpoint())
    whole = engine.run(spec.model_dump(mode="json"), table)
    np.testing.assert_equal(join_histories(parts), whole.history)
    assert replace(whole, kept={0: whole.kept[0]}).at(7).genomes == whole.at(7).genomes


def test_test_rows_are_only_scored():
    frame = messy_table().frame
    other = frame[200:].assign(noise=99.0, label=frame["label"][200:].to_numpy()[::-1])
    one, two = (
        engine.run(SMALL, engine.read_table(frame[:200], test=test))
        for test in (frame[200:], other)
    )
    assert one.summary["test_error"] < two.summary["test_error"]
    assert one.model.to_bytes() == two.model.to_bytes()


def test_followed_and_common_conditions_agree_with_the_sentences():
    result = engine.run(SMALL | {"schemata": ["Wind", "Wind:10", "Outlook:1*0", "Wind:101"]})
    step, history = result.at(3), result.history
    strong = np.array(["Wind = Strong" in text for text in step.genomes])
    assert 0 < strong.sum() == history["schema_count[Wind:10]"][3]
    assert history["schema_fitness[Wind:10]"][3] == pytest.approx(step.fitness[strong].mean())
    assert history["schema_count[Wind]"][3] == sum("Wind" in text for text in step.genomes)
    sunny = ["Outlook = Sunny" in text or "Outlook ≠ Rain" in text for text in step.genomes]
    assert history["schema_count[Outlook:1*0]"][3] == sum(sunny)
    assert not history["schema_count[Wind:101]"].any()
    common = {found.schema: found for found in step.common_conditions(99)}
    assert all(
        f.count == sum(f.condition in text for text in step.genomes) for f in common.values()
    )
    factor = history["schema_selection_factor[Wind:10]"][4]
    assert common["Wind:10"].selection_factor == pytest.approx(factor)


def test_noise_never_grows_a_rule_set_past_the_limit():
    draws = np.random.default_rng(0)
    table = engine.read_table(
        pd.DataFrame(draws.random((400, 4))).assign(y=draws.choice(["a", "b"], 400))
    )
    result = engine.run(SMALL | {"condition_cost": 0, "max_rules": 8, "generations": 100}, table)
    assert max(result.at(g).traits["rules"].max() for g in range(0, 101, 5)) == 8


def test_the_estimator_states_its_rules_in_the_frames_words():
    days = PlayTennis().table().frame
    model = GabilClassifier(population=100, generations=50, condition_cost=0.1, random_state=0)
    model.fit(days.drop(columns="PlayTennis"), days["PlayTennis"])
    assert "IF Outlook = Rain AND Wind = Strong THEN y = no" in model.rules_


def outline(rows=100, classes=2, columns=3):
    names = [f"x{i}" for i in range(columns)]
    return Outline(rows, "y", "classification" if classes else "regression", classes, names, names)


@pytest.mark.parametrize(
    ("keys", "table", "message"),
    [
        ({}, outline(classes=0), "is a number"),
        ({"problem": "diabetes"}, None, "is a number"),
        ({}, outline(classes=1), "needs 2 to"),
        ({}, outline(classes=900), "needs 2 to"),
        ({"population": 10**6}, outline(columns=500), "population: .* limit"),
        ({}, outline(rows=10**6, columns=2000), "intervals: "),
        ({"generations": 10**6, "population": 10**5}, outline(rows=10**6), "days"),
        ({"schemata": ["Outlok:011"]}, None, "schemata: .* no input column"),
        ({"schemata": ["Wind:12"]}, None, "schemata: write a 0, 1 or"),
        ({"problem": "onemax"}, None, "problem.name"),
    ],
)
def test_an_unsuitable_or_oversized_job_is_refused_before_it_runs(keys, table, message):
    with pytest.raises(engine.InputError, match=message):
        parse_spec({"method": "gabil"} | keys, table)
