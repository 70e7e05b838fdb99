"""Which file of a folder or a zip archive is which."""

from contextlib import suppress

from tcncf.core.errors import UserError
from tcncf.data.dataset import Dataset
from tcncf.data.readers import names
from tcncf.data.readers.bundle import TABLE_FILES, Bundle, Upload
from tcncf.data.readers.formats import he_split, lastfm, movielens
from tcncf.data.readers.options import Reading, listed
from tcncf.data.readers.table import Tables
from tcncf.data.readers.tables import read_table

# Each returns None for files that are not in its format.
NAMED_FORMATS = (he_split.read, movielens.read_1m, movielens.read_100k, lastfm.read)
USER_FILES = ("*.user", "user.*", "users.*", "customers.*")
ITEM_FILES = ("*.item", "item.*", "items.*", "products.*", "movies.*", "books.*", "articles.*", "catalog*")


def read(files: Bundle, reading: Reading) -> Tables | Dataset:
    for read_format in NAMED_FORMATS:
        if (found := read_format(files, reading)) is not None:
            return found

    all_tables = [name for name in files.find(*TABLE_FILES) if name not in files.find("readme*", "licen[sc]e*")]
    users, items = (
        [name for name in files.find(*usual) if name in all_tables][:1] for usual in (USER_FILES, ITEM_FILES)
    )
    main = _interactions(files, [name for name in all_tables if name not in users + items], reading)
    test = files.find("test.*")[:1] if main in files.find("train.*") else []

    log = read_table(files.upload(main), reading)
    if unread := [name for name in all_tables if name not in [main, *users, *items, *test]]:
        log.notes.append(f"The interactions come from {main!r}. Not read: {listed(unread)}.")
    if log.from_lists:
        reading = reading.model_copy(update={"shape": "lists"})
    return Tables(
        log,
        read_table(files.upload(users[0]), reading, "user") if users else None,
        read_table(files.upload(items[0]), reading, "item") if items else None,
        read_table(files.upload(test[0]), reading) if test else None,
    )


def only_table(files: Bundle) -> Upload:
    found = files.find(*TABLE_FILES)
    if len(found) != 1:
        raise UserError(f"{files.name} must hold one table, and holds {len(found)}.")
    return files.upload(found[0])


def _interactions(files: Bundle, candidates: list[str], reading: Reading) -> str:
    if not candidates:
        raise UserError(f"{files.name} must hold one table of interactions, and there is no such file.")
    usual = [name for name in files.find("*.inter", "ratings.*", "train.*") if name in candidates]
    for found in (candidates, usual):
        if len(found) == 1:
            return found[0]

    headers = {name: _header(files, name, reading) for name in candidates}
    with_users = [name for name, header in headers.items() if names.named("user", header)]
    with_items = [name for name, header in headers.items() if names.named("item", header)]
    with_both = [name for name in with_users if name in with_items]
    if len(with_both) == 1:
        return with_both[0]
    if with_users and with_items and not with_both:
        raise UserError(
            f"In {files.name}, {with_users[0]} names the users and {with_items[0]} the items; the tables need joining "
            "into one, with a row for each user and item."
        )
    choices = ", ".join((with_both or candidates)[:5])
    raise UserError(f"{files.name} must hold one table of interactions, and it could be any of {choices}; give one.")


def _header(files: Bundle, name: str, reading: Reading) -> list[str]:
    with suppress(UserError):
        first_lines = files.start(name).rpartition(b"\n")[0]
        return read_table(Upload(name, first_lines), reading).names
    return []
