"""Strategic merge patches and JSON patches. Each gives a new tree and leaves the old one as it was."""

from collections.abc import Sequence

from schedlint.deploy.document import Node

_MERGED_BY_NAME = ("containers", "env")
_MAX_KEYS = 50


def merge_patched(node: Node, patch: Node, key: str = "") -> Node:
    directive = patch["$patch"].text
    if directive == "delete":
        return patch.holding(None)
    if isinstance(patch.value, dict) and directive != "replace":
        return node.holding(node.entries | {k: merge_patched(node[k], v, k) for k, v in patch.entries.items()})
    if isinstance(patch.value, list) and key in _MERGED_BY_NAME:
        named = {each["name"].text: each for each in node.items}
        for each in patch.items:
            named[each["name"].text] = merge_patched(named.get(each["name"].text, each.holding(None)), each)
        return node.holding(list(filter(None, named.values())))
    return patch


def json_patched(node: Node, patch: Node) -> Node:
    for step in patch.items:
        keys = [key.replace("~1", "/").replace("~0", "~") for key in step["path"].text.split("/")[1:]]
        if step["op"].text in ("add", "replace", "remove"):
            node = replaced(node, keys, step["value"], insert=step["op"].text == "add")
    return node


def replaced(node: Node, keys: Sequence[str], value: Node | None, insert: bool = False) -> Node:
    """The tree with a value set at a path, or removed if it is empty. A list's key is a position or `[name=web]`."""
    if not keys or len(keys) > _MAX_KEYS:
        return node if keys else value or node.holding(None)
    key, rest = keys[0], keys[1:]
    if not isinstance(node.value, list):
        return node.holding(node.entries | {key: replaced(node[key], rest, value, insert)})
    items = list(node.items)
    field, _, wanted = key.strip("[]").partition("=")
    position = next(
        (i for i, item in enumerate(items) if key == str(i) or (wanted and item[field].text == wanted)), len(items)
    )
    if insert and not rest:
        items.insert(position, value or node.holding(None))
    elif position < len(items):
        items[position] = replaced(items[position], rest, value, insert)
    return node.holding(list(filter(None, items)))
