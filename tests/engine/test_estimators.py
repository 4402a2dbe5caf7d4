import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from engine import estimators


@pytest.mark.parametrize(
    "estimator",
    [
        estimators.TreeClassifier(),
        estimators.TreeRegressor(),
        estimators.BaggingClassifier(5),
        estimators.BaggingRegressor(5),
        estimators.AdaBoostClassifier(5),
        estimators.OutputCodeClassifier(),
        estimators.StackingClassifier(["tree", "naive_bayes"], folds=2),
        estimators.StackingRegressor(["tree", "linear"], folds=2),
        estimators.GabilClassifier(population=30, generations=6),
        estimators.BaldwinClassifier(population=8, generations=1),
        estimators.BaldwinRegressor(population=8, generations=1),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_estimators_pass_scikit_learns_checks(estimator):
    check_estimator(estimator, on_skip=None)


def test_a_frame_with_text_and_blanks_works_in_a_tuned_pipeline():
    frame = pd.DataFrame({"colour": ["red", "blue", None] * 20, "size": np.arange(60.0)})
    labels = np.array(["a", "b", "c"] * 20)
    pipeline = make_pipeline(estimators.BaggingClassifier(random_state=0))
    search = GridSearchCV(pipeline, {"baggingclassifier__members": [3, 5]}, cv=2)
    assert (search.fit(frame, labels).predict(frame) == labels).all()
