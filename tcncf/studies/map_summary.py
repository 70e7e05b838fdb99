"""The map's main findings in plain sentences. They say only what its verdicts say."""

from collections.abc import Sequence
from typing import NamedTuple

from tcncf.evaluation.statistics import BETTER, UNDETECTED, WORSE
from tcncf.studies.effect_map import MEASURE, Column, Effect
from tcncf.studies.map_plan import Part
from tcncf.studies.tables import counted

OF_THE_PAPER = (Part("channel", "aip"), Part("sampler", "rank"))


class _Tile(NamedTuple):
    question: str
    data: str
    effect: Effect


def findings(columns: Sequence[Column]) -> list[str]:
    """Up to three: what helps most under each question, how the paper's own ideas did, and where ours fall short."""
    tiles = [
        _Tile(column.question.lower(), column.data, effect)
        for column in columns
        for effect in column.effects.values()
        if effect.verdict in (BETTER, WORSE, UNDETECTED) and not effect.part.is_in_base
    ]
    if not tiles:
        return []
    sentences = [_what_helps(tiles), _of_the_paper(tiles), _against_rivals(columns) or _what_hurts(tiles)]
    return [sentence for sentence in sentences if sentence]


def _what_helps(tiles: list[_Tile]) -> str:
    clauses = []
    for question in dict.fromkeys(tile.question for tile in tiles):
        asked = [tile for tile in tiles if tile.question == question]
        gains = [tile for tile in asked if tile.effect.verdict == BETTER]
        if gains:
            best = max(gains, key=lambda tile: tile.effect.relative)
            clauses.append(f"for {question}, {_in_words(best.effect.part)} ({_gain(best, asked)})")
    if not clauses:
        return f"No part that was added to NCF made it detectably better, in {counted(len(tiles), 'test')}."
    return f"What adds most to NCF's {MEASURE}: {'; '.join(clauses)}."


def _gain(best: _Tile, asked: list[_Tile]) -> str:
    verdicts = [tile.effect.verdict for tile in asked if tile.effect.part == best.effect.part]
    if len(verdicts) > 1:
        return f"better on {verdicts.count(BETTER)} of {len(verdicts)} data sets"
    # Not a percentage, which says little where NCF scores at chance.
    found = best.effect.found
    assert found is not None
    return f"from {found.reference:.3f} to {found.reference + found.difference:.3f} on {best.data}"


def _of_the_paper(tiles: list[_Tile]) -> str:
    clauses = []
    for part in OF_THE_PAPER:
        verdicts = [tile.effect.verdict for tile in tiles if tile.effect.part == part]
        tests = counted(len(verdicts), "test")
        if set(verdicts) == {UNDETECTED}:
            clauses.append(f"{_in_words(part)} makes no detectable difference in {tests}")
        elif verdicts:
            helps, hurts = verdicts.count(BETTER) or "none", verdicts.count(WORSE) or "none"
            clauses.append(f"{_in_words(part)} helps in {helps} of {tests} and hurts in {hurts}")
    return f"Of the paper's own ideas, {'; '.join(clauses)}." if clauses else ""


def _against_rivals(columns: Sequence[Column]) -> str:
    outcomes = {column: column.outcome for column in columns if column.outcome}
    if not outcomes:
        return ""
    verdicts = [outcome.found.verdict for outcome in outcomes.values()]
    wins, ties = verdicts.count(BETTER) or "none", verdicts.count(UNDETECTED) or "none"
    losses = [
        f"to {outcome.rival} for {column.question.lower()} on {column.data}"
        for column, outcome in outcomes.items()
        if outcome.found.verdict == WORSE
    ]
    return (
        f"Against the best rival, our presets win {wins} of {counted(len(verdicts), 'contest')} "
        f"and show no detectable difference in {ties}. They lose {'; '.join(losses) or 'none'}."
    )


def _what_hurts(tiles: list[_Tile]) -> str:
    losses = [tile for tile in tiles if tile.effect.verdict == WORSE]
    if not losses:
        return ""
    worst = min(losses, key=lambda tile: tile.effect.relative)
    return (
        f"A part can also hurt: for {worst.question}, {_in_words(worst.effect.part)} "
        f"costs {-worst.effect.relative:.0%} on {worst.data}."
    )


def _in_words(part: Part) -> str:
    title = part.title if part.title.isupper() else part.title.lower()
    return f"the {title.removesuffix(f' {part.kind}')} {part.kind}"
