"""Tables as CSV and LaTeX, in which users' text stays text."""

import re

import pandas as pd

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {mark: "\\" + mark for mark in "&%$#_{}"} | {mark: f"${mark}$" for mark in "<>|"}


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


def to_latex(table: pd.DataFrame) -> bytes:
    """A booktabs table."""

    def line(cells: pd.Index | tuple[object, ...]) -> str:
        texts = ("" if pd.isna(cell) else f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in cells)
        return " & ".join(re.sub(".", lambda mark: _LATEX.get(mark[0], mark[0]), text) for text in texts) + r" \\"

    alignment = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in table.dtypes)
    body = map(line, table.itertuples(index=False))
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", line(table.columns), r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""]).encode()
