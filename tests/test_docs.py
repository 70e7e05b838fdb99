import re
import shlex

import pytest
from conftest import ROOT

import tcncf
from tcncf.core import resolving
from tcncf.studies import claims, head_start, results
from tcncf.studies.study import Study

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "(?:python|bash)")], ids=lambda page: page.name
)
def test_the_examples_run(page, command, tmp_path, monkeypatch, capsys):
    """Blocks marked `sh` install things, serve or take minutes, and are not run."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "orders.csv").write_text("".join(blocks(page, "csv")))
    exec("".join(blocks(page, "python")), {})
    capsys.readouterr()
    for line in "".join(blocks(page, "bash")).splitlines():
        command(*(tcncf.runs()[0].id if word == "RUN" else word for word in shlex.split(line)[1:]))
    assert all(run.status == "finished" for run in tcncf.runs())


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page, target)


def test_the_reference_lists_every_setting():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    for name, field in resolving.every_setting().items():
        assert f"| `{name}` | {field.help} |" in reference


@pytest.mark.parametrize(
    ("split", "heading"), [("last", "The next item"), ("future", "The future"), ("new-items", "New items")]
)
def test_the_maps_tables_are_the_recorded_studies(split, heading):
    page = (ROOT / "docs/results.md").read_text("utf-8").partition(f"### {heading}")[2].partition("\n#")[0]
    rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in page.splitlines() if line[:2] == "| "]
    readme = (ROOT / "README.md").read_text("utf-8")
    for column, data in enumerate(["ml-1m", "shop", "movietweetings"], start=1):
        written = {row[0]: row[column] for row in rows}
        found = tcncf.results_of(f"map-{data}-{split}")
        for arm, ndcg in found.leaderboard(10, "full")[["arm", "NDCG@10"]].to_numpy():
            assert "," in arm or written[arm] == f"{ndcg:.3f}"
        for _, part in tcncf.map_table(found).dropna(subset="difference").iterrows():
            assert written[part["part"]] == with_interval(part)
        contest = tcncf.map_winners(found).iloc[0]
        assert written["Ours less the best rival"] == with_interval(contest)
        assert f"{contest['our NDCG@10']:.3f} | `{contest['best rival']}` {contest['its NDCG@10']:.3f} |" in readme


def with_interval(row):
    text = f"{row['difference']:+.3f} ± {(row['high'] - row['low']) / 2:.3f}"
    return f"**{text}**" if row["verdict"] in ("better", "worse") else text


@pytest.fixture(scope="module")
def recorded():
    return results.load(Study(results.RECORDED / "ml-1m"))


def test_the_table_by_factor_size_is_the_recorded_studys(recorded):
    page = (ROOT / "docs/results.md").read_text("utf-8").partition("## The paper's models")[2]
    board = recorded.leaderboard(10, "sampled").fillna({"factors": 64})
    for arm, rows in board.sort_values("factors").groupby("arm"):
        cells = [f"{hr:.3f} / {ndcg:.3f}" for hr, ndcg in rows[["HR@10", "NDCG@10"]].to_numpy()]
        assert f"| `{arm}` | {' | '.join([''] * (4 - len(cells)) + cells)} |" in page


def test_the_verdicts_in_the_results_are_the_computed_ones(recorded):
    page = (ROOT / "docs/results.md").read_text("utf-8")
    for sampled, full in zip(claims.judge(recorded), claims.judge(recorded, "full"), strict=True):
        assert f". {sampled.statement} | {sampled.verdict} | {full.verdict} |" in page
        for line in sampled.evidence:
            intervals = re.findall(r"\S+% \(.*?\)", line)
            assert (f"| {' | '.join(intervals)} |" if intervals else line) in page


def test_the_findings_under_the_papers_settings_are_the_computed_ones(recorded):
    page = (ROOT / "docs/results.md").read_text("utf-8")
    for sentence in head_start.findings(head_start.recorded_on(recorded.plan.data_key)):
        assert f"- {sentence}" in page
