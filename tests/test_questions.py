"""The reader guesses what is certain, asks about the rest, and shows what it did."""

import io
import json
import uuid

import numpy as np
import openpyxl
import pandas as pd
import pytest
from test_reading import load, zipped

import tcncf
from tcncf import UserError
from tcncf.data.readers.bundle import Upload


def pairs(data):
    return sorted(data.interactions["user"] + ">" + data.interactions["item"])


def moments(*dates, **options):
    rows = [f'a,{n},"{date}"' for n, date in enumerate(dates)]
    return load("\n".join(["user,item,date", *rows]), **options).interactions["time"].dt.strftime("%F %R").tolist()


def workbook(merged=(), **sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("user,item,seconds,day bought\na,x,90,2023-04-05\n", {"time": "day bought"}),
        ("user,item,date,time\na,x,2023-04-05,0815\n", {"time": "date", "clock": None}),
        ("user,item,date,time\na,x,2023-04-05,08:15\n", {"time": "date", "clock": "time"}),
        ("user,item,birth date,when\na,x,1980-01-02,2023-04-05\n", {"time": "when"}),
        ("u1,2023-04-05,i1\nu2,2023-04-06,i2\n", {"item": "column 3", "time": "column 2"}),
        ("u1,,i1\nu2,,i2\n", {"item": "column 3"}),
        (",0,1\n0,7,70\n1,7,71\n", {"user": "column 2", "item": "column 3"}),
        ("user_id,podcast_id,order_id\n1,2,3\n", {"item": "podcast_id"}),
        ("Client No,Product,SKU\n1,Kite,k1\n", {"user": "Client No", "item": "SKU", "title": "Product"}),
        ("user_id:token  item_id:token\n1     2\n", {"item": "item_id:token"}),
        ("1;7;4,5\n1;8;3,0\n", {"item": "column 2", "rating": "column 3"}),
        ("ann,tea,like\nbob,book,like\nann,jam,like\n", {"user": "column 1"}),
        ("user,item,title\na,x,Loved it\nb,x,Awful\n", {"title": None}),
    ],
)
def test_columns_that_are_certain(content, columns):
    found = load(content).origin.columns
    assert {role: found[role] for role in columns} == columns


@pytest.mark.parametrize(
    ("content", "question", "answer", "count"),
    [
        ("user,item,ordered,shipped\na,x,2023-04-05,2023-04-07\n", "says when", {"time_column": "ordered"}, 1),
        ("user,artist,track\na,x,t\na,x,u\n", "'artist', 'track'", {"item_column": "track"}, 2),
        ("user,7,8,9\n1,4,,2\n2,0,5,1\n", "shape='matrix'", {"shape": "matrix"}, 4),
        ("1 5 6 7\n2 5 7 8\n3 6 8 9\n4 5 6 9\n", "shape='lists'", {"shape": "lists"}, 12),
        ("1,5,1700000000,0\n1,6,1700000001,0\n", "'column 4' labels no row", {"rating_column": "none"}, 2),
        (",x,y\nann,1,0\nbob,1,1\n", "shape='matrix'", {"shape": "matrix"}, 3),
        ("7,2023-04-05,51.5,88\n7,2023-04-06,48.1,89\n", "names the item", {"item_column": 4}, 2),
        ("order_id,product_id\n1,2\n1,3\n", "join it on 'order_id'", {"user_column": 1}, 2),
        ("Title,Rating,Shelf\nEmma,4,read\nKim,5,read\n", "one person's", {"user_column": 3, "item_column": 1}, 2),
    ],
)
def test_a_question_and_its_answer(content, question, answer, count):
    with pytest.raises(UserError, match=question):
        load(content)
    assert len(load(content, **answer)) == count


def test_a_question_is_in_the_words_of_the_interface(command, tmp_path):
    (tmp_path / "t.csv").write_text("user,artist,track\na,x,t\n")
    with pytest.raises(UserError, match="Give item_column= one of") as raised:
        tcncf.load(tmp_path / "t.csv")
    assert "Give “Item” one of" in raised.value.worded("app")
    assert "Give --item-column one of" in command("data", tmp_path / "t.csv", fails=True)


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("user,item\na,4.00638E+12\n", {}, "spreadsheet has rounded"),
        ("user,item,event\na,x,cart\n", {"events": "buy"}, "'event' holds 'cart'"),
        (zipped(heads_csv="order_id,user_id\n1,2\n", lines_csv="order_id,sku\n1,3\n"), {}, "need joining"),
        ("user,item\né,x\n".encode() + b"\xe9,y\n", {"encoding": "utf-8"}, "line 3"),
        ("user,item\na,x\n", {"sheet": "one"}, "not a workbook"),
    ],
)
def test_refusals_name_the_cause(content, options, cause):
    with pytest.raises(UserError, match=cause):
        load(content, **options)


@pytest.mark.parametrize("source", [["a.csv", "b.csv"], {"user": [1]}, None, 7, "x" * 5000])
def test_what_is_not_a_source_is_one_sentence(source):
    with pytest.raises(UserError, match=r"not as a|is not a file"):
        tcncf.load(source)


@pytest.mark.parametrize(
    ("dates", "options", "expected"),
    [
        (["Tue 04/07/2023"], {"day_first": True}, ["2023-07-04 00:00"]),
        (["4. 7. 2023", "21. 7. 2023"], {}, ["2023-07-04 00:00", "2023-07-21 00:00"]),
        (["Mar-22", "Nov-21"], {}, ["2022-03-01 00:00", "2021-11-01 00:00"]),
        (["2023-07-04 22:30:00 GMT-0400"], {}, ["2023-07-05 02:30"]),
        (["2023-07-04 10:00 PDT", "2023-07-04 10:00 CEST"], {}, ["2023-07-04 17:00", "2023-07-04 08:00"]),
        (["7/14/23 12:05 AM", "7/4/23 12:05 PM"], {}, ["2023-07-14 00:05", "2023-07-04 12:05"]),
        (["Tue Jul 04 10:00:00 +0200 2023"], {}, ["2023-07-04 08:00"]),
        (["04/Jul/2023:10:00:00 -0100"], {}, ["2023-07-04 11:00"]),
        (["July 4th, 2023 at 3:10 p.m."], {}, ["2023-07-04 15:10"]),
        (["20230704101500"], {}, ["2023-07-04 10:15"]),
    ],
)
def test_dates(dates, options, expected):
    assert moments(*dates, **options) == expected


@pytest.mark.parametrize(
    ("dates", "cause"),
    [(["21/07/2023", "07/22/2023"], "format of the others"), (["2023-07-04 10:00 IST"], "time zone IST")],
)
def test_one_format_holds_for_a_whole_column(dates, cause):
    with pytest.raises(UserError, match=cause):
        moments(*dates)


def test_undated_rows_stay():
    data = load("user,item,date\na,x,\na,x,2023-04-06\na,y,2023-04-05\n")
    assert np.isnan(data.seconds).tolist() == [True, False] and "never held out" in repr(data)


def test_row_order_as_time_and_one_time_for_all():
    assert load("1 9\n1 3\n1 5\n", row_order=True).seconds.tolist() == [1, 2, 0]
    assert "chosen at random" in repr(load("user,item,date\na,x,2023-04-05\na,y,2023-04-05\n"))


@pytest.mark.parametrize(
    ("content", "options", "kept", "dropped"),
    [
        ("user,item,qty\na,x,2\na,y,-2\n", {}, ["a>x"], {"returns (negative quantities)": 1}),
        ("user,item,was_clicked\na,x,1\na,y,-1\n", {}, ["a>x"], {"rows labelled -1": 1}),
        ("user,item,n\na,x,1\nb,y,1\nTotal,2,2\n", {}, ["a>x", "b>y"], {"rows of totals": 1}),
        ("\ufeffuser,item\na,x\n\ufeffuser,item\n", {}, ["a>x"], {"rows that repeat the header": 1}),
        ("user,item\na,x\nb,y,z\nc,x\n", {}, ["a>x", "c>x"], {"rows with too many cells": 1}),
        ("5 1 2\n6 3\n7\n", {}, ["5>1", "5>2", "6>3"], {"users without items": 1}),
        ('user,item,event\na,x,"won, paid"\na,y,won\n', {"events": "Won, paid"}, ["a>x"], None),
        ('user,item,event\na,x,"won, paid"\na,y,won\n', {"events": ["won"]}, ["a>y"], None),
    ],
)
def test_rows_are_kept_or_counted(content, options, kept, dropped):
    data = load(content, **options)
    assert (pairs(data), data.dropped) == (kept, dropped or {"rows of other event types": 1})


def test_json_lines_and_binary_ids():
    rows = [{"user": {"id": 2**60 + 1}, "asin": "p", "timestamp": 1_700_000_000}, {"asin": "q"}, {"asin": "r"}]
    data = load("\n".join(map(json.dumps, rows)) + '\n{"asin": ')
    assert pairs(data) == [f"{2**60 + 1}>p"] and data.origin.rows == 4
    id_ = uuid.UUID(int=2**127)
    assert pairs(load(pd.DataFrame({"user": [id_.bytes], "item": [b"x"]}).to_parquet())) == [f"{id_.hex}>x"]


def test_sheets_are_joined_chosen_or_found():
    head = ["user", "item"]
    book = workbook(may=[head, ["a", 1]], june=[head, ["b", 2]], stock=[["item", "name"], [1, "Kite"]])
    assert (pairs(load(book)), load(book).origin.sheet) == (["a>1", "b>2"], "may + june")
    assert pairs(load(book, sheet="June")) == ["b>2"]
    assert load(book, items=Upload("b.xlsx", book)).key == load(book, item_sheet="stock").key
    assert load(book, item_sheet="stock").items.titles[0] == "Kite"
    with pytest.raises(UserError, match="Which sheet"):
        load(workbook(may=[head, ["a", 1]], june=[[*head, "n"], ["b", 2, 1]]))
    assert pairs(load(workbook(["A2:A3"], one=[head, ["a", 1], [None, 2]]))) == ["a>1", "a>2"]


def with_items(table, **options):
    return load("user,item\na,1\na,2\nb,3\nb,4\n", items=Upload("items.csv", table.encode()), **options)


def test_numbers_in_an_item_table():
    assert with_items("item,cost\n1,3\n2,ask us\n3,5\n4,6\n").items.table["cost"].isna().tolist() == [0, 1, 0, 0]
    with pytest.raises(UserError, match="thousands or decimals"):
        with_items("item;cost\n1;3.400\n2;700\n")
    assert with_items("item;cost\n1;3.400\n2;700\n", decimal_comma=True).items.table["cost"].iloc[0] == 3400
    assert with_items("item_id:token\tyear:token\n1\t1990\n2\t1990\n3\t2000\n4\t2000\n").size.item_features == 2


def test_ids_that_are_missing_from_the_item_table_are_explained():
    assert "3 of 4 items are not in the item table, such as '2'; leading zeros differ" in repr(
        with_items("item,name\n1,Kite™\n02,Drum\n")
    )


def test_new_items_and_words():
    data = with_items("item,name,about,cost\n1,Kite,Flies high,1\n2,Drum,,3\n9,Yoyo,Comes back,2\n")
    assert list(data.catalogue.words) == ["Kite Flies high", "Drum", "", "", "Yoyo Comes back"]
    assert data.catalogue.features[:, 0].tolist() == pytest.approx([-(0.5**0.5), 0.5**0.5, 0, 0, 0])
    assert data.key == with_items("item,name,about,cost\n1,Kite,Flies high,1\n2,Drum,,3\n").key


def test_a_test_file_is_read_like_the_main_one():
    test = Upload("t.csv", b"what,who,day\ny,a,02/03/2023\nx,a,02/03/2023\n")
    data = load("who,what,day\na,x,21/02/2023\nb,y,22/02/2023\n", test=test, user_column="who", item_column="what")
    assert data.interactions.query("test").astype(str).values.tolist() == [
        ["a", "y", "2023-03-02 00:00:00+00:00", "True"]
    ]
    assert data.dropped == {"test rows that are also in training": 1}
    assert load(zipped(train_txt="1 5 6\n2 7\n", test_txt="1 7\n2 5\n")).in_test.sum() == 2


def test_the_reading_is_shown(command, tmp_path, capsys):
    (tmp_path / "t.csv").write_bytes("buyer,sku,date\n<b>Zoë,k1,2023-04-05\nAl,k2,2023-06-07\n".encode("cp1252"))
    data = tcncf.load(tmp_path / "t.csv")
    for shown in (capsys.readouterr().err, repr(data), command("data", tmp_path / "t.csv")):
        assert "Item: sku (k1 · k2)" in shown and "5 April 2023 to 7 June 2023" in shown and "not UTF-8" in shown
    assert "&lt;b&gt;Zoë" in data._repr_html_()
    summary = command("data", tmp_path / "t.csv", "--json")
    assert summary["period"] == ["2023-04-05T00:00:00+00:00", "2023-06-07T00:00:00+00:00"]
    assert [summary["columns"][role] for role in ("user", "item", "time", "rating")] == ["buyer", "sku", "date", None]
