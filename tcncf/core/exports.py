"""Tables as CSV and LaTeX, in which users' text stays text."""

from collections.abc import Iterable, Sequence

import pandas as pd

LATEX_PREAMBLE = r"\usepackage{amssymb,booktabs,graphicx}"
# A column with longer text than this is set as paragraphs.
LONGEST_LINE = 50
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {mark: "\\" + mark for mark in "&%$#_{}"} | {mark: f"${mark}$" for mark in "<>|"}
_LATEX |= {"[": "{[}", '"': "''", "“": "``", "”": "''", "\n": " "}


def to_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe; plain numbers do not."""

    def defused(column: pd.Series) -> pd.Series:
        if pd.api.types.is_numeric_dtype(column):
            return column
        text = column.astype("str")
        return text.mask(text.str.match(r"[=+\-@\t\r]") & ~text.str.fullmatch(r"[-+]?[\d.]+"), "'" + text)

    safe = pd.DataFrame({name: defused(column) for name, column in table.items()})
    # The byte-order mark is how Excel knows UTF-8.
    return safe.to_csv(index=False, float_format="%.6g", lineterminator="\n").encode("utf-8-sig")


def to_latex(table: pd.DataFrame, caption: str = "") -> bytes:
    """A plain booktabs table."""
    alignment = "".join(_alignment(column) for _, column in table.items())
    rows = [[latex_cell(cell) for cell in row] for row in table.itertuples(index=False)]
    body = tabular([latex_text(name) for name in table.columns], rows, alignment)
    return (captioned(body, latex_text(caption)) if caption else body).encode()


def captioned(body: str, caption: str) -> str:
    """A floating table, which shrinks to the text's width if it must. Both arguments are LaTeX already."""
    lines = [
        f"% The preamble needs {LATEX_PREAMBLE}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption.strip()}}}",
        r"\medskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        body.rstrip() + "}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def tabular(header: Sequence[str], rows: Iterable[Sequence[str]], alignment: str) -> str:
    """The cells are LaTeX already."""
    head, *body = (" & ".join(cells) + r" \\" for cells in [header, *rows])
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def latex_cell(cell: object) -> str:
    if pd.isna(cell):
        return ""
    return f"{cell:.4f}" if isinstance(cell, float) else latex_text(str(cell))


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(letter, letter) for letter in text)


def _alignment(column: pd.Series) -> str:
    if pd.api.types.is_numeric_dtype(column):
        return "r"
    has_long_text = (column.astype("str").str.len() > LONGEST_LINE).any()
    return r"p{0.4\linewidth}" if has_long_text else "l"
