"""Any text as LaTeX that pdflatex compiles with no package loaded."""

import unicodedata
from itertools import groupby

_ASCII = str.maketrans(
    {symbol: f"\\{symbol}" for symbol in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | dict.fromkeys([*range(32), 127], " ")
)
# LaTeX itself has commands for these. Most of pylatexenc's others need a package.
_BUILT_IN = {
    *map(chr, [*range(0xA0, 0x149), *range(0x14A, 0x17F), *range(0x391, 0x3A2)]),
    *map(chr, [*range(0x3A3, 0x3AA), *range(0x3B1, 0x3CA)]),
    *"–—‘’‚“”„†‡•…‰′‹›€™ℓ←↑→↓↔↦⇐⇒⇔∀∂∃∇∈∉∏∑−∓∘√∝∞∧∨∩∪∫∼≃≅≈≠≡≤≥≪≫⊂⊃⊆⊇⊕⊗⊥⋅",
}
_NEEDS_T1 = set("«»ÐÞðþĄąĐđĘęĮįŊŋŲųǪǫ‚„‹›˛")  # the default font encoding lacks them


def latex_text(text: str) -> str:
    runs = groupby(unicodedata.normalize("NFC", text), _script)
    return "".join(_run("".join(characters), script) for script, characters in runs)


def _script(character: str) -> str:
    if character.isascii():
        return "ascii"
    if character in _BUILT_IN or character in _NEEDS_T1:
        return "T1" if character in _NEEDS_T1 else "built in"
    name = unicodedata.name(character, "") if character.isprintable() else ""
    return name.partition(" ")[0] if name.startswith(("CYRILLIC", "CJK")) else name


def _run(text: str, script: str) -> str:
    if script == "ascii":
        return text.translate(_ASCII).replace("--", "-{}-")
    from anyascii import anyascii
    from pylatexenc.latexencode import unicode_to_latex

    if script in ("built in", "T1"):
        commands = unicode_to_latex(text, unknown_char_warning=False)
        return rf"{{\fontencoding{{T1}}\selectfont {commands}}}" if script == "T1" else commands
    spelled = anyascii(text).translate(_ASCII)
    if not script:  # nothing that a font would show
        return spelled
    # XeTeX and LuaTeX take any character, and pdfTeX those that the document has set up.
    has_it = rf"\ifdefined\Umathchar1\fi\ifcsname u8:\detokenize{{{text[0]}}}\endcsname1\fi"
    return rf"{{\ifnum0{has_it}>0 {text}\else {spelled}\fi}}"
