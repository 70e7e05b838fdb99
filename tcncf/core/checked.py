"""Options that are checked as they come in, with a sentence for each mistake."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tcncf.core.errors import UserError


def setting(title: str, help_: str, **limits: Any) -> Any:
    return Field(title=title, description=help_, **limits)


class Checked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, **values: Any) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "extra_forbidden":
                raise UserError(f"There is no setting named {problem['loc'][0]!r}.") from None
            reason = problem["msg"].removeprefix("Input ")
            raise UserError(f"{problem['loc'][0]} {reason}, not {problem['input']!r}.") from None
