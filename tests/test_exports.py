"""What leaves the app says what the page said."""

import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest
from planted import planted, planted_column

from tcncf import api
from tcncf.core import exports
from tcncf.core.errors import UserError

NAME = r"50% of $x$ & <b>y_1</b> \input{z} #2"
SKILLS = {"ncf": 0.1, "tcncf": 0.2, "gmf": 0.05, "mlp": 0.1}


@pytest.fixture(scope="module")
def found():
    return planted(list(SKILLS), lambda arm, factors: SKILLS[arm], sizes=(8, 16), name=NAME)


def text_of(svg):
    return " ".join(" ".join(ElementTree.fromstring(svg).itertext()).split())


def test_every_export_is_the_comparison_that_was_chosen(found, tmp_path, command):
    api.record_study(found, tmp_path / "study")
    choices = "--arm tcncf --arm gmf --reference mlp --metric map --k 5 --ranking full --factors 16"
    files = [word for name in ("report", "latex", "csv", "figures") for word in (f"--{name}", tmp_path / name)]
    said = command("report", tmp_path / "study", *choices.split(), *files, "--json")
    chosen = api.compare(found, ["tcncf", "gmf"], "mlp", "map", 5, "full", 16)
    assert [row["verdict"] for row in said["arms"]] == ["reference", api.BETTER, api.WORSE]

    report, latex = ((tmp_path / name).read_text("utf-8") for name in ("report", "latex"))
    assert all(sentence in report for sentence in chosen.sentences) and "<b>y_1" not in report
    for text in (report, latex, text_of((tmp_path / "figures/differences.svg").read_bytes())):
        for named in ("50", "What does this user choose next?", "MAP@5 from mlp, full ranking, at 16 factors"):
            assert named in text
        assert "correction for 2 comparisons" in text

    table = pd.read_csv(io.BytesIO((tmp_path / "csv").read_bytes()), encoding="utf-8-sig")
    assert table["low"][1:].tolist() == pytest.approx(chosen.differences["low"].tolist(), rel=1e-4)
    assert table.loc[0, ["study", "ranking", "metric", "reference"]].tolist() == [NAME, "full", "MAP@5", "mlp"]
    rows = {line.split(" & ")[0]: line for line in latex.splitlines()}
    assert rows["tcncf"].count(r"\textbf") == 3 and r"\blacktriangle}" in rows["tcncf"]
    assert r"\textbf" not in rows["gmf"] and r"\blacktriangledown" in rows["gmf"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
def test_the_tables_compile_and_fit_the_page(found, tmp_path):
    claims = pd.DataFrame({"claim": ["[a] long " * 12], "measured": ["+1% (-2% to +4%) " * 9]})
    tables = [api.latex_table(found), api.latex_leaderboard(found), api.latex_table(planted_column({}))]
    tables.append(exports.to_latex(claims, found.caption).decode())
    document = [r"\documentclass{article}", exports.LATEX_PREAMBLE, r"\begin{document}", *tables, r"\end{document}"]
    (tmp_path / "paper.tex").write_text("\n".join(document), "utf-8")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"Overfull \\hbox" not in done.stdout, done.stdout.decode(errors="replace")


def test_every_figure_can_be_saved_as_a_vector(found, tmp_path):
    figures = [api.curves(found, by) for by in ("factors", "k", "train_seconds")]
    for figure in [*figures, api.forest_plot(found)]:
        text = text_of(api.vector_figure(figure, "svg"))
        assert "tcncf" in text and "NDCG@" in text and NAME in text
    assert NAME not in text_of(api.vector_figure(figures[0], "svg", caption=False))
    tiles = api.map_plot(planted_column({"channels=gmf+mlp+time": 0.05}))
    assert re.search(r"\+\.\d{3} to \+\.\d{3} ▲ better", text_of(api.vector_figure(tiles, "svg")))
    api.save_figure(tiles, tmp_path / "map.pdf")
    assert (tmp_path / "map.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(UserError, match=r"\.pdf or \.svg"):
        api.save_figure(tiles, tmp_path / "map.png")


@pytest.mark.parametrize(("k", "longest"), [(7, 50), (100, 100), (1000, 1000)])
def test_the_curve_by_k_has_a_point_at_k(found, k, longest):
    (line,) = [trace for trace in api.curves(found, "k", k=k, arms=["ncf"]).data if trace.name]
    board = found.leaderboard(k).set_index(["arm", "factors"])
    assert max(line.x) == longest and line.y[line.x.index(k)] == pytest.approx(board.loc[("ncf", 16), f"NDCG@{k}"])


def test_the_arms_of_a_grid_over_three_switches_are_named_whole_in_short_lines():
    arms = [
        f"tcncf, channels={channels}, attributes={attributes}, autoencoders={autoencoders}"
        for channels in ("gmf+mlp+aip", "gmf+mlp+aip+time+trend+content")
        for attributes in ("true", "false")
        for autoencoders in ("true", "false")
    ]
    grid = planted(arms, lambda arm, factors: 0.1, users=100)
    labels = api.forest_plot(grid).layout.yaxis.ticktext
    legend = [trace.name for trace in api.curves(grid).data if trace.name]
    assert len(set(labels)) == 7 and len(set(legend)) == 8 and "…" not in "".join([*labels, *legend])
    assert max(len(line) for label in labels for line in label.split("<br>")) <= 28


def test_what_a_study_cannot_give_is_refused_in_a_sentence(command):
    for words, cause in {
        "nowhere": "There is no study",
        "sample --arm bert": "no arm 'bert'",
        "sample --k 0": "--k should be from 1",
        "sample --metric auc": "no metric named",
        "sample --factors 3": "no run with --factors 3",
        "sample --ranking half": "--ranking should be sampled or full",
    }.items():
        assert cause in command("report", *words.split(), fails=True)
