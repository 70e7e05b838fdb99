"""Files as people save them."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import tcncf
from tcncf import UserError
from tcncf.data.attributes import encode
from tcncf.data.readers import bundle
from tcncf.data.readers.bundle import Upload

ORDERS = pd.DataFrame(
    {
        "customer_id": ["Zoë", "Zoë", "Zoë", "007", "007", "7", "NA"],
        "sku": ["A1", "B2", "C3", "A1", "C3", "B2", "A1"],
        "rating": [4.5, 1.5, 3.0, 5.0, 2.5, 4.0, 3.5],
        "date": pd.date_range("2024-01-05 14:30", periods=7, freq="9D"),
    }
)
CLEAN = ORDERS.to_csv(index=False)
SECONDS = (ORDERS["date"] - pd.Timestamp(0)) // pd.Timedelta(seconds=1)


def load(content, name="orders.csv", **options):
    return tcncf.load(Upload(name, content.encode() if isinstance(content, str) else content), **options)


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name.replace("_", "."), text)
    return content.getvalue()


def workbook():
    content = io.BytesIO()
    ORDERS.to_excel(content, index=False, startrow=2)
    return content.getvalue()


def dated(spelling):
    return ORDERS.to_csv(index=False, date_format=spelling)


SAVED = {
    "tabs": ORDERS.to_csv(index=False, sep="\t"),
    "double colons": ORDERS.assign(date=SECONDS).to_csv(index=False, header=False).replace(",", "::"),
    "semicolons and decimal commas": ORDERS.to_csv(index=False, sep=";", decimal=","),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": ORDERS.to_csv(index=False, sep="\t").encode("utf-16"),
    "no header": ORDERS.to_csv(index=False, header=False),
    "title": "Orders, first quarter\n\n" + CLEAN,
    "padded title": "Orders,,,\n,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "upper-case header": ORDERS.rename(columns=lambda name: name.upper().replace("_", " ")).to_csv(index=False),
    "index column": ORDERS.to_csv(),
    "joined twice": CLEAN + CLEAN,
    "seconds": ORDERS.assign(date=SECONDS).to_csv(index=False),
    "milliseconds": ORDERS.assign(date=SECONDS * 1000).to_csv(index=False),
    "day first": dated("%d/%m/%Y %H:%M"),
    "month first": dated("%m/%d/%y %I:%M %p"),
    "month names": dated("%b %d, %Y %H:%M"),
    "recbole": "user_id:token\titem_id:token\trating:float\ttimestamp:float\n"
    + ORDERS.assign(date=SECONDS).to_csv(index=False, header=False, sep="\t"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(orders_csv=CLEAN, readme_txt="Hello"),
    "parquet": ORDERS.to_parquet(),
    "xlsx": workbook(),
}


@pytest.mark.parametrize("how", SAVED)
def test_the_same_data_however_it_was_saved(how):
    data = load(SAVED[how], min_rating=2)
    assert data.key == tcncf.load(ORDERS, min_rating=2).key
    assert (set(data.users.ids), len(data)) == ({"Zoë", "007", "7", "NA"}, 6)


def test_ambiguous_dates_are_a_question():
    content = "user,item,date\na,x,01/02/2024\na,y,02/01/2024\n"
    with pytest.raises(UserError, match="'01/02/2024' could have the day or the month first"):
        load(content)
    assert [load(content, day_first=first).seconds.argmin() for first in (True, False)] == [1, 0]


@pytest.mark.parametrize("as_file", [pd.DataFrame.to_parquet, lambda table: table.to_csv(index=False)])
def test_64_bit_ids_keep_every_digit(as_file):
    ids = [2**63 - 1, 2**63 - 2]
    assert set(load(as_file(pd.DataFrame({"user": ids, "item": ids}))).users.ids) == set(map(str, ids))


def test_whole_number_ids_that_went_through_floats():
    assert list(load("user,item\n1.0,1.0\n2.0,1.5\n").users.ids) == ["1", "2"]
    assert list(load("user,item\n1.0,1.0\n2.0,1.5\n").items.ids) == ["1.0", "1.5"]


def test_a_zero_label_is_no_interaction_but_a_zero_rating_is():
    assert load("user,item,label\na,x,1\na,y,0\n").dropped == {"rows labelled 0": 1}
    assert len(load("user,item,rating\na,x,5\na,y,0\n")) == 2


def test_filters_say_what_they_left_out():
    rows = ["a,x,buy", "a,y,Buy", "b,x,buy", "b,y,buy", "c,x,buy", "c,z,buy", "a,z,view", ",x,buy"]
    data = load(
        "\n".join(["who,what,action", *rows]),
        user_column="WHO",
        item_column="2",
        events="buy",
        min_per_user=2,
        min_per_item=2,
    )
    assert (list(data.users.ids), list(data.items.ids), data.name) == (["a", "b"], ["x", "y"], "orders-buy-core2x2")
    assert list(data.dropped.values()) == [1, 1, 2]


def test_attributes_may_be_categories_lists_or_numbers_with_gaps():
    products = (
        'Name;SKU;Shelf;Price;Tags\nCrème;A1;Food;1.234,5;"a, b"\nThé;B2;food;n/a;b\nX;C3;;2,5;a|b\nY;gone;food;1;\n'
    )
    data = load(CLEAN, items=Upload("products.csv", products.encode("latin-1")))
    table = data.items.table
    assert list(data.items.titles) == ["Crème", "Thé", "X"]
    assert table["price"].tolist() == pytest.approx([1234.5, np.nan, 2.5], nan_ok=True)
    assert table["tags"].tolist() == ["a|b", "b", "a|b"]
    assert encode(table[["shelf", "tags"]]).tolist() == [[1, 1, 1], [1, 1, 0], [0, 1, 1]]
    assert list(data.new_items.ids) == ["gone"]


def test_tables_in_one_archive_are_found_by_name():
    data = load(zipped(orders_csv=CLEAN, products_csv="sku,name\nA1,Tea\n"), "shop.zip")
    assert list(data.items.titles) == ["Tea", "Item B2", "Item C3"]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "is empty"),
        ("user,item\n", {}, "holds no interactions"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "not a table"),
        ("<html><body>a, b</body></html>", {}, "not a table"),
        (gzip.compress(CLEAN.encode())[:30], {}, "damaged"),
        (zipped(a_csv=CLEAN, b_csv=CLEAN), {}, "could be any of a.csv, b.csv"),
        ("who,what\na,x\nb,y\n", {}, "Which column names the user"),
        (CLEAN, {"item_column": "thing"}, "no column 'thing'"),
        ("user,item\na,x,1\nb,y,2\n", {}, "most rows have more cells"),
        (CLEAN + "a,b,1,soon\n", {}, "'soon' is not a date"),
        (CLEAN + "a,b,good,2024-01-01\n", {}, "'good' is not a number"),
        (CLEAN, {"min_rating": 9}, "Nothing is left"),
        (CLEAN, {"encoding": "martian"}, "encoding martian"),
        (CLEAN, {"items": pd.DataFrame({"sku": ["other"], "name": ["x"]})}, "No id in the item table"),
    ],
)
def test_bad_input_names_the_cause(content, options, cause):
    with pytest.raises(UserError, match=cause):
        load(content, **options)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(orders_csv=content)])
@pytest.mark.parametrize(("limit", "cause"), [("MAX_BYTES", "larger than the limit"), ("MAX_ROWS", "more rows than")])
def test_a_small_archive_that_unpacks_past_a_limit_is_refused(pack, limit, cause, monkeypatch):
    monkeypatch.setattr(bundle, limit, 500_000)
    with pytest.raises(UserError, match=cause):
        load(pack(b"1,2\n" * 1_000_000))


def test_the_limits_are_above_movielens_25m():
    assert bundle.MAX_ROWS > 25_000_095 and bundle.MAX_BYTES > 700_000_000
