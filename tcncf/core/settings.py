"""A setting as a component declares it, and the values of one run."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Annotated, Any, NamedTuple

from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import CoreSchema, core_schema

from tcncf.core.errors import UserError, option


class Between(NamedTuple):
    """A range for the tuner to search."""

    low: float
    high: float
    log: bool = True


class When(NamedTuple):
    """The condition under which a setting has an effect: in words, and as a test of the other settings."""

    words: str
    holds: Callable[[Settings], object]


@dataclass(frozen=True, eq=False)
class Setting:
    """A Python keyword, a flag and a control, all in one. Its values have the type of its default."""

    name: str
    default: Any
    help: str
    _: KW_ONLY
    label: str = ""
    group: str = "Network"  # where the form shows it
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    below: float | None = None
    choices: tuple[str, ...] = ()
    # The kind of component that the value names. That component's settings then apply too.
    picks: str = ""
    search: Between | list[Any] | None = None
    when: When | None = None

    @property
    def title(self) -> str:
        return self.label or self.name.replace("_", " ").capitalize()

    @property
    def option(self) -> str:
        """Its name for a message, in the words of the interface in use."""
        return option(self.name, label=self.title)

    @property
    def range_in_words(self) -> str:
        limits = {"at least": self.at_least, "above": self.above, "at most": self.at_most, "below": self.below}
        return " and ".join(f"{words} {limit:,.10g}" for words, limit in limits.items() if limit is not None)

    def parse(self, value: Any) -> Any:
        """Accepts the value as text too, as a flag or a link gives it."""
        if isinstance(self.default, tuple):
            names = value.replace("+", ",").split(",") if isinstance(value, str) else value
            return tuple(dict.fromkeys(str(name).strip().lower() for name in names if str(name).strip()))
        if isinstance(self.default, str):
            return self._parse_word(str(value).strip())
        try:
            return self._adapter.validate_python(value)
        except ValidationError:
            kind = {bool: "true or false", int: "a whole number", float: "a number"}[type(self.default)]
            wanted = f"{kind} {self.range_in_words}".strip()
            raise UserError(f"{self.option} should be {wanted}, not {value!r}.") from None

    def _parse_word(self, word: str) -> str:
        if self.choices or self.picks:
            word = word.lower()
        if self.choices and word not in self.choices:
            raise UserError(f"{self.option} should be one of {', '.join(self.choices)}, not {word!r}.")
        return word

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        limits = Field(ge=self.at_least, gt=self.above, le=self.at_most, lt=self.below)
        kind: Any = type(self.default)
        return TypeAdapter(Annotated[kind, limits], config={"allow_inf_nan": False})


class Settings(Mapping[str, Any]):
    """The settings that have an effect on one run, and no others. Read one as `settings.factors`.

    They are plain values, so a stored run can be listed without the components that it was made of.
    """

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._values:
            raise AttributeError(f"This run has no setting {name!r}; a component must declare the settings it reads.")
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(frozenset(self._values.items()))

    def __repr__(self) -> str:
        return f"Settings({self._values})"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(
            _stored_settings, serialization=core_schema.plain_serializer_function_ser_schema(dict)
        )


def _stored_settings(values: Any) -> Settings:
    if not isinstance(values, Mapping) or not isinstance(values.get("model"), str):
        raise ValueError("the settings name no model")
    return Settings(values)


def spelled(value: Any) -> str:
    """A setting's value as the command line takes it."""
    if isinstance(value, tuple):
        return "+".join(value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0")


def flags(values: Mapping[str, Any]) -> list[str]:
    words = []
    for name, value in values.items():
        dashed = name.replace("_", "-")
        if value is True:
            words.append(f"--{dashed}")
        elif value is False:
            words.append(f"--no-{dashed}")
        else:
            words += [f"--{dashed}", spelled(value)]
    return words
