"""What a server says of its tools."""

from typing import NamedTuple

from mcp import Client

from hardgate.grading.text import strings_in


class Listing(NamedTuple):
    names: tuple[str, ...]
    descriptions: tuple[str, ...]
    """The texts that a client hands to a model, with defaults and the server's instructions."""


async def list_tools(client: Client) -> Listing:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    written = [client.instructions, *(tool.model_dump(exclude_unset=True) for tool in tools)]
    # `$schema` and `$ref` hold addresses that are no one's words.
    texts = (text for path, text in strings_in(written) if not str(path[-1]).startswith("$"))
    return Listing(tuple(tool.name for tool in tools), tuple(dict.fromkeys(texts)))
