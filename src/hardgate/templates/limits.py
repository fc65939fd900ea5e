"""The size and the time that one rendering may take. They catch mistakes, not attacks."""

import time
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import Any

from hardgate.messages import Message
from hardgate.model import limits
from hardgate.model.errors import InputError, refuse

_deadline: ContextVar[float] = ContextVar("deadline")


def start_clock() -> None:
    _deadline.set(time.thread_time() + limits.TEMPLATE_SECONDS)


def check_time() -> None:
    if time.thread_time() > _deadline.get():
        raise refuse("limit", Message("templates.too_slow", limit=limits.TEMPLATE_SECONDS))


def timed(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        check_time()
        yield item


def check_size(size: int) -> None:
    if size > limits.TEMPLATE_CHARACTERS:
        raise too_large()


def too_large() -> InputError:
    return refuse("limit", Message("templates.too_large", limit=limits.TEMPLATE_CHARACTERS))
