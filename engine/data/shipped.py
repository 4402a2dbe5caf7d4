"""The tables that come with scikit-learn."""

from functools import cache
from typing import ClassVar, Literal

from engine.data.builtin import BuiltinTable
from engine.data.table import Outline, Table


class Shipped(BuiltinTable):
    target: ClassVar[str]

    @property
    def outline(self) -> Outline:
        return self.table().outline

    def table(self, seed: int = 0) -> Table:
        shared = _load(self.name, self.target)
        return Table(shared.frame.copy(), shared.target, dict(shared.set_aside))


@cache
def _load(name: str, target: str) -> Table:
    import pandas as pd
    from sklearn import datasets

    units = {"scaled": False} if name == "diabetes" else {}
    bunch = getattr(datasets, f"load_{name}")(**units)
    frame = pd.DataFrame(bunch.data, columns=list(map(str, bunch.feature_names)), dtype=float)
    constant = {column: "constant" for column in frame if frame[column].nunique() == 1}
    if "target_names" in bunch:
        frame[target] = pd.Categorical(bunch.target_names[bunch.target].tolist())
    else:
        frame[target] = bunch.target.astype(float)
    return Table(frame, target, constant)


class Iris(Shipped):
    """Fisher's 150 flowers: three species from four measurements."""

    title: ClassVar[str] = "Iris"
    target: ClassVar[str] = "species"
    name: Literal["iris"] = "iris"


class Wine(Shipped):
    """Forina's 178 wines: three cultivars from 13 chemical measurements."""

    title: ClassVar[str] = "Wine"
    target: ClassVar[str] = "cultivar"
    name: Literal["wine"] = "wine"


class BreastCancer(Shipped):
    """569 biopsies from Wolberg, Street and Mangasarian: benign or malignant, from 30 features."""

    title: ClassVar[str] = "Breast cancer"
    target: ClassVar[str] = "diagnosis"
    name: Literal["breast_cancer"] = "breast_cancer"


class Digits(Shipped):
    """Alpaydin and Kaynak's 1,797 handwritten digits, 8 by 8 pixels each."""

    title: ClassVar[str] = "Digits"
    target: ClassVar[str] = "digit"
    name: Literal["digits"] = "digits"


class Diabetes(Shipped):
    """442 patients from Efron and others: regression on the disease's progress after a year."""

    title: ClassVar[str] = "Diabetes"
    target: ClassVar[str] = "progression"
    name: Literal["diabetes"] = "diabetes"
