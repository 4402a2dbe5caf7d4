from dataclasses import replace

import numpy as np
import pytest

import engine
from engine.data.builtin import TABLES
from engine.spec import naming_the_field


@pytest.mark.parametrize("name", TABLES.paths)
def test_the_outline_describes_the_table_and_the_seed_repeats_it(name):
    settings = TABLES[name]()
    assert settings.table(3).outline == replace(settings.outline, few_values={})
    for column, count in settings.outline.few_values.items():
        assert settings.table(3).frame[column].nunique() == count
    assert settings.table(3).frame.equals(settings.table(3).frame)


def test_waveform_s_classes_mix_the_right_waves():
    table = TABLES["waveform"]().table(1)
    assert (len(table.frame), len(table.test.frame)) == (300, 1500)
    assert not table.frame.equals(TABLES["waveform"]().table(2).frame)
    means = table.test.frame.groupby("class").mean().to_numpy()
    for mean, peaks in zip(means, [(6, 14), (6, 10), (14, 10)], strict=True):
        expected = [sum(max(6 - abs(i - peak), 0) for peak in peaks) / 2 for i in range(21)]
        np.testing.assert_allclose(mean, expected, atol=0.35)


@pytest.mark.parametrize(("concept", "positives"), [(1, 216), (2, 142), (3, 228)])
def test_the_monk_s_concepts_have_their_known_sizes(concept, positives):
    cases = TABLES["monks"](concept=concept, noise=0.2).table().test.frame
    assert len(cases.drop_duplicates()) == 432
    assert (cases["class"] == 1).sum() == positives


def test_noisy_xor_flips_the_stated_share_of_labels():
    frame = TABLES["noisy_xor"](rows=20_000, noise=0.2).table().frame
    flipped = (frame["x1"] != frame["x2"]) != (frame["class"] == 1)
    assert flipped.mean() == pytest.approx(0.2, abs=0.01)


def test_friedman_1_has_the_mean_and_spread_of_scikit_learn_s():
    from sklearn.datasets import make_friedman1

    ours = TABLES["friedman1"](rows=50_000).table().frame["y"]
    theirs = make_friedman1(50_000, noise=1, random_state=0)[1]
    assert (ours.mean(), ours.std()) == pytest.approx((theirs.mean(), theirs.std()), abs=0.1)


def test_a_generated_table_too_large_for_memory_is_refused():
    with pytest.raises(engine.InputError, match=r"rows: .* cells"), naming_the_field():
        TABLES["noisy_xor"](rows=2_000_000, decoys=4000)
