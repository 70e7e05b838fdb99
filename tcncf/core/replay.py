"""What a run looked like after each epoch: a few users' lists, and each channel's part in the score."""

from pydantic import BaseModel

FORMAT = 1


class Followed(BaseModel):
    """A user whose list is kept. Items are indices into the run's catalogue."""

    id: str
    count: int
    latest: list[int]
    # Their validation items, and how many items those are ranked among. The test items are never looked at.
    held_out: list[int]
    candidates: int


class UserList(BaseModel):
    top: list[int]
    # The best placed of the user's held-out items.
    best_item: int | None = None
    best_rank: int | None = None


class Shares(BaseModel):
    """A score has a part that is the same for every user, and a personal part. These are shares of variance."""

    personal: float
    # Each channel's share of either part. They add up to 1; one that pulls against the rest has less than 0.
    of_personal: dict[str, float]
    of_common: dict[str, float]


class Frame(BaseModel):
    lists: list[UserList]  # one for each followed user
    shares: Shares | None = None


class Replay(BaseModel):
    format: int = FORMAT
    users: list[Followed]
    titles: dict[int, str] = {}
    # By epoch; 0 is before training.
    frames: dict[int, Frame] = {}
