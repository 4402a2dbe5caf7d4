import shutil
import subprocess

import numpy as np
import pytest

from engine.latex import latex_text
from evoweb.charts.latex import latex_pieces

WORDS = [
    "x ≤ 3 → λ·α²",
    "Größe „Gęś“",
    r'a_b & 5% \input{x} "#$^~ --',
    "Цена 价格 😀",
    "\0\u200b[*]",
]


def test_symbols_and_accents_become_commands():
    written = r"\ensuremath{\leq} \ensuremath{\lambda} \ensuremath{\alpha} {\textrightarrow} \'e"
    assert latex_text("≤ λ α → e\u0301") == written
    assert all(latex_text(words).isascii() for words in WORDS[:3])


def test_other_scripts_are_kept_for_a_document_that_has_them_and_else_spelled_out():
    assert latex_text("Цена").endswith(r">0 Цена\else Tsena\fi}")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_a_table_of_any_text_compiles(tmp_path):
    data = {"ε": np.array(WORDS, object), "n": np.array([1e-9, np.nan, np.inf, -1234.5, 0])}
    table = "".join(latex_pieces(data))
    head = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "table.tex").write_text(f"{head}\n{table}\\end{{document}}", "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "table.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
