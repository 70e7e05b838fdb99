"""Whatever the dialect and the damage, a table is read right, with every row accounted for, or is refused."""

import random

import pytest

import tcncf
from tcncf.data.readers.bundle import Upload

TABLES = 150
REMARKS = ["fine", "a, b", "one; two", "x | y", 'the "best"', '12" record', "Zoë's", "", "two\nlines", "#1", "50%"]


def quoted(cell, separator, style):
    if style == "backslash":
        return '"' + cell.replace('"', '\\"') + '"'
    if style == "all" or any(mark in cell for mark in (separator, '"', "\n")):
        return '"' + cell.replace('"', '""') + '"'
    return cell


def random_table(chance):
    """The file, the pairs of its sound rows, and how many rows it has."""
    separator, style = chance.choice(",;\t|"), chance.choice(["minimal", "all", "backslash"])
    damage = chance.choice([0, 0.03, 0.15])
    lines = [separator.join(quoted(name, separator, style) for name in ("user", "item", "remark"))]
    pairs, count = set(), chance.randint(8, 80)
    for _ in range(count):
        pair = chance.choice([f"u{chance.randrange(12)}", "#7", "Åsa"]), f"i{chance.randrange(40)}"
        cells = [quoted(cell, separator, style) for cell in (*pair, chance.choice(REMARKS))]
        fault = chance.choice(["opened", "closed", "inner", "short", "long"]) if chance.random() < damage else None
        endings = {"opened": ['"so so'], "closed": ['7 inch"'], "inner": ['"A" side'], "short": [], "long": ["x", "y"]}
        lines.append(separator.join(cells[:2] + endings.get(fault, cells[2:])))
        if fault != "long":
            pairs.add(pair)
        if chance.random() < 0.03:
            lines.append("")
    text = chance.choice(["\n", "\r\n"]).join(lines) + chance.choice(["", "\n"])
    return text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])), pairs, count


def test_a_table_is_read_right_or_refused():
    refused = 0
    for seed in range(TABLES):
        content, pairs, rows = random_table(random.Random(seed))
        try:
            data = tcncf.load(Upload("table.csv", content), quiet=True)
        except tcncf.UserError:
            refused += 1
            continue
        assert set(data.interactions.itertuples(index=False, name=None)) == pairs, seed
        assert len(data) + sum(data.dropped.values()) == data.origin.rows == rows, seed
    assert refused < TABLES / 5


def test_quotes_that_pair_up_across_rows_are_a_question():
    file = Upload("t.csv", b'user,item,note\na,x,"open\nb,y,fine\nc,z,7 inch"\n')
    with pytest.raises(tcncf.UserError, match=r"line 2 .* multiline=False"):
        tcncf.load(file)
    assert [len(tcncf.load(file, multiline=answer)) for answer in (False, True)] == [3, 1]
