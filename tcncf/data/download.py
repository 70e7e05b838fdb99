"""Downloading MovieLens from GroupLens, which does not allow the larger editions to be passed on."""

from pathlib import Path
from typing import NamedTuple

from tcncf.core.errors import UserError
from tcncf.core.paths import home
from tcncf.core.progress import Report

BASE_URL = "https://files.grouplens.org/datasets/movielens/"


class Edition(NamedTuple):
    summary: str
    bytes: int
    sha256: str


EDITIONS = {
    "ml-100k": Edition("MovieLens 100K", 4_924_029, "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229"),
    "ml-1m": Edition("MovieLens 1M", 5_917_549, "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20"),
    "ml-25m": Edition("MovieLens 25M", 261_978_986, "8b21cfb7eb1706b4ec0aac894368d90acf26ebdfb6aced3ebd4ad5bd1eb9c6aa"),
}


def fetch(name: str, report: Report) -> Path:
    import pooch  # both are slow to import, and seldom needed
    import requests

    edition, url = EDITIONS[name], f"{BASE_URL}{name}.zip"

    def download(url: str, output: str, _: object) -> None:
        with requests.get(url, stream=True, timeout=30) as response, Path(output).open("wb") as file:
            response.raise_for_status()
            for chunk in response.iter_content(1 << 16):
                file.write(chunk)
                report(min(1.0, file.tell() / edition.bytes))

    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, edition.sha256, f"{name}.zip", home() / "downloads", downloader=download))
    except requests.exceptions.SSLError:
        cause = "the server's certificate is not valid"
    except requests.HTTPError as error:
        cause = f"the server answered {getattr(error.response, 'status_code', 'with an error')}"
    except requests.RequestException:
        cause = "the server could not be reached"
    except ValueError:
        cause = "the file that came has the wrong checksum"
    raise UserError(
        f"{name} could not be downloaded because {cause}; get a copy of {url} another way, "
        f"then upload it in the app or run: tcncf data {name}.zip"
    )
