"""HetRec 2011's Last.fm play counts."""

from tcncf.data.readers.bundle import Bundle
from tcncf.data.readers.formats import fixed
from tcncf.data.readers.options import Reading
from tcncf.data.readers.table import Tables


def read(files: Bundle, reading: Reading) -> Tables | None:
    plays_file = files.holding("userID\tartistID\tweight", "user_artists.dat")
    artists_file = files.holding("id\tname\turl\tpictureURL", "artists.dat")
    if not plays_file or not artists_file:
        return None
    plays = fixed.read(files.upload(plays_file), "\t", ["userID", "artistID", "weight"], reading, has_header=True)
    artists = fixed.read(files.upload(artists_file), "\t", ["id", "name", "url", "picture"], reading, has_header=True)
    artists.cells = artists.cells[["id", "name"]]
    return Tables(plays, items=artists)
