"""A random table as a clean CSV file, and as someone far away would save it."""

import csv
import io
from dataclasses import dataclass

import numpy as np
import openpyxl
import pandas as pd

# A code page; names for an identifier, a group, three numbers and a class; groups; classes; totals.
LANGUAGES = [
    "cp1252 customer region units price balance paid North South East West yes no Total",
    "cp1252 Kunde Gebäude Stück Größe Überschuss geprüft Süd Köln Höhe Mühle grün weiß Ergebnis",
    "cp1252 numéro région quantité coût résultat état Isère Rhône Drôme Vendée payé dû Totaux",
    "cp1250 klient miejscowość ilość wartość różnica płatność Łódź Poznań Gdańsk Płock tak nie Razem",  # noqa: E501
    "cp1251 клиент город штуки цена остаток оплата Москва Казань Самара Пермь да нет Всего",
    "cp1253 πελάτης πόλη τεμάχια τιμή υπόλοιπο πληρωμή Αθήνα Πάτρα Λάρισα Βόλος ναι όχι Σύνολο",
    "cp1254 müşteri şehir sayı değer bakiye ödeme İzmir Muğla Çorum Uşak evet hayır Toplam",
    "gbk 客户 城市 数量 价格 余额 状态 北京 上海 广州 深圳 已付 未付 总计",
    "cp932 顧客 都市 数量 価格 残高 状態 東京 大阪 さいたま つくば はい いいえ 小計",
]
MARKS = [(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", " "), (",", "\xa0")]
NEGATIVES = ["-{}", "({})", "{}-", "−{}"]
TOTALS = ["none", "last", "first", "groups", "groups and last"]
ID, GROUP, UNITS, PRICE, BALANCE, CLASS = range(6)


@dataclass
class LocalFile:
    clean: bytes
    data: bytes
    lines: list[int]  # of the rows of data
    identifier: str | None
    answers: dict[str, str]  # what its author would say, if asked
    style: dict[str, object]


def local_file(seed):
    random = np.random.default_rng(seed)

    def pick(choices):
        return choices[random.integers(len(choices))]

    code_page, *words = pick(LANGUAGES).split()
    frame = _table(random, words)
    frame = frame[[*frame.columns[:CLASS].delete(BALANCE), *pick([words[4:6], words[5:3:-1]])]]
    style = {
        "workbook": random.random() < 0.35,
        "identifier": random.random() < 0.6,
        "totals": pick(TOTALS),
        "total label": pick([words[-1], "", f"{{}} {words[-1]}"]),
        "notes": random.random() < 0.3,
        "marks": pick(MARKS),
        "negative": pick(NEGATIVES),
        "separator": pick(",;\t|"),
        "encoding": pick(["utf-8", "utf-8-sig", "utf-16", code_page, code_page]),
    }
    clean = frame.drop(columns=words[ID]).to_csv(index=False).encode()
    if not style["identifier"]:
        frame = frame.drop(columns=words[ID])
    rows, is_data = _with_totals(frame, words, style)
    if style["notes"]:
        rows = [[f"{words[GROUP]} 2024"], [], *rows, [], [f"* {words[PRICE]} {words[UNITS]}"]]
        is_data = [False, False, *is_data, False, False]
    lines = (np.flatnonzero(is_data) + 1).tolist()
    if style["workbook"]:
        data = _workbook(rows, lines, list(frame).index(words[GROUP]))
    else:
        data = _text(rows, style)
    mark = "point" if style["marks"][0] == "." else "comma"
    answers = {"decimal": mark, "encoding": style["encoding"]}
    return LocalFile(clean, data, lines, words[ID] if style["identifier"] else None, answers, style)


def _table(random, words):
    sizes = random.integers(5, 25, 4)
    rows = sizes.sum()
    units, price = random.integers(1, 3000, rows), random.uniform(1, 2500, rows).round(2)
    balance = (units - price + random.normal(0, 200, rows)).round(2)
    identifiers = [
        np.arange(rows) + random.choice([1, 1001, 52_417]),
        [f"K-{number}" for number in random.permutation(9000)[:rows]],
        30_000 + random.integers(1, 3, rows).cumsum(),
    ][random.integers(3)]
    kind = np.where(balance > np.median(balance), *words[10:12])
    columns = [identifiers, np.repeat(words[6:10], sizes), units, price, balance, kind]
    return pd.DataFrame(dict(zip(words, columns, strict=False)))


def _with_totals(frame, words, style):
    def total(part, name):
        cells = {words[GROUP]: style["total label"].format(name).strip()}
        cells |= {words[UNITS]: int(part[words[UNITS]].sum())}
        cells |= {words[PRICE]: round(part[words[PRICE]].mean(), 2)}
        cells |= {words[BALANCE]: round(part[words[BALANCE]].sum(), 2)}
        return [cells.get(column, "") for column in frame], False

    rows = [(list(frame), False)] + [total(frame, "")] * (style["totals"] == "first")
    for name, part in frame.groupby(words[GROUP], sort=False):
        rows += [(row, True) for row in part.astype(object).to_numpy().tolist()]
        rows += [total(part, name)] * ("groups" in style["totals"])
    rows += [total(frame, "")] * ("last" in style["totals"])
    return zip(*rows, strict=True)


def _workbook(rows, lines, group):
    """Each group's name is written once, in a merged cell."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([None if cell == "" else cell for cell in row])
    for _, own in pd.Series(lines).groupby([rows[line - 1][group] for line in lines]):
        letter = "AB"[group]
        book.active.merge_cells(f"{letter}{own.min()}:{letter}{own.max()}")
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def _text(rows, style):
    mark, thousands = style["marks"]
    if not style["encoding"].startswith("utf"):  # few code pages have these signs
        thousands = thousands.replace("\xa0", " ")
        style["negative"] = style["negative"].replace("−", "-")

    def written(cell, column):
        if isinstance(cell, str) or (column == ID and style["identifier"]):
            return cell
        digits = f"{abs(cell):,.2f}" if isinstance(cell, float) else f"{abs(cell):,}"
        digits = digits.translate({ord("."): mark, ord(","): thousands})
        return style["negative"].format(digits) if cell < 0 else digits

    writer = csv.writer(text := io.StringIO(), delimiter=style["separator"])
    writer.writerows([written(cell, column) for column, cell in enumerate(row)] for row in rows)
    return text.getvalue().encode(style["encoding"])
