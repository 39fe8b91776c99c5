"""The shapes that requests and replies share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, HTTPException, Query
from pydantic import BaseModel, ConfigDict

from narravid.limits import MAX_QUERY_CHARACTERS, MAX_VIDEO_SECONDS

T = TypeVar("T")

Seconds = Annotated[float, Query(ge=0, le=MAX_VIDEO_SECONDS)]


class Body(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, str_max_length=MAX_QUERY_CHARACTERS
    )


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    offset: int
    total: int


@dataclass(frozen=True)
class Window:
    offset: Annotated[int, Query(ge=0, description="How many items to pass over.")] = 0
    limit: Annotated[int, Query(ge=1, le=1000, description="The most items to return.")] = 24

    def of(self, items: Sequence[T]) -> Page[T]:
        return Page(list(items[self.offset : self.offset + self.limit]), self.offset, len(items))


Paging = Annotated[Window, Depends()]


def no_video(id: str) -> HTTPException:
    return HTTPException(404, f"the corpus has no video {id!r}: look for it in the list of videos")
