"""A paged list as one iterator."""

from collections.abc import Iterator
from typing import Any

from lintel.connection import Connection


class Pages(Iterator[Any]):
    """Reads the first page at once, and each further one when it is reached. After an error,
    iterating again asks for the same page.

    A generator is truthy even when empty, so `if client.list_people(query=card):` would
    hold for any card. This is truthy only while it has an item left.
    """

    def __init__(self, connection: Connection, rpc: str, items: str, /, **fields: Any) -> None:
        self._connection, self._rpc, self._items, self._fields = connection, rpc, items, fields
        self._read_page("")

    def __bool__(self) -> bool:
        while not self._left and self._next_page_token:
            self._read_page(self._next_page_token)
        return bool(self._left)

    def __next__(self) -> Any:
        if not self:
            raise StopIteration
        return self._left.pop()

    def _read_page(self, token: str) -> None:
        page: Any = self._connection.call(self._rpc, object, page_token=token, **self._fields)
        self._left: list[Any] = list(getattr(page, self._items))[::-1]
        self._next_page_token: str = page.next_page_token
