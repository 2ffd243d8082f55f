"""Changes to a project that leave its meaning alone. Each takes the files by path, and a source of chance."""

import ast
import builtins
import io
import re
import tokenize

SOURCES = (".py", ".java", ".kt")


def _python(files):
    """The Python files that can be parsed and printed again: printing drops comments."""
    trees = {}
    for path, text in files.items():
        if path.endswith(".py") and not re.search("schedlint:|noqa", text):
            try:
                trees[path] = ast.parse(text)
            except SyntaxError:
                continue
    return trees


def _each(files, suffixes, change):
    return {path: change(text) if path.endswith(suffixes) else text for path, text in files.items()}


def _fresh(chance, letters="bdfgkmqvz"):
    return "".join(chance.choices(letters, k=7))


def printed_again(files, chance):
    """Other quotes, brackets and line breaks."""
    return files | {path: ast.unparse(tree) + "\n" for path, tree in _python(files).items()}


def spread_out(files, chance):
    """Line breaks and comments after opening brackets and commas."""

    def spread(tree):
        text, depth, breaks = ast.unparse(tree), 0, []
        in_template = 0
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            in_template += {"FSTRING_START": 1, "FSTRING_END": -1}.get(tokenize.tok_name[token.type], 0)
            if token.type == tokenize.OP and not in_template:
                depth += (token.string in "([{") - (token.string in ")]}")
                if depth and token.string in "([{," and chance.random() < 0.6:
                    breaks.append(token.end)
        lines = text.split("\n")
        for line, column in reversed(breaks):
            gap = chance.choice(["\n", "  # why not\n"]) + " " * 24
            lines[line - 1] = lines[line - 1][:column] + gap + lines[line - 1][column:]
        return "\n".join(lines) + "\n"

    spread_jvm = _each(files, (".java",), lambda text: re.sub(r"(?m)^( *)([^\"/\n]*\)) \{$", r"\1\2\n\1{", text))
    return spread_jvm | {path: spread(tree) for path, tree in _python(files).items()}


def tabs(files, chance):
    return _each(files, SOURCES, lambda text: re.sub(r"(?m)^(    )+", lambda run: "\t" * (len(run[0]) // 4), text))


def renamed(files, chance, letters="bdfgkmqvz"):
    """Each top-level Python function gets a meaningless name, in code, strings and deployment files alike."""
    trees = _python(files).values()
    names = {
        node.name for tree in trees for node in tree.body if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
    }
    everything = "\n".join([*files, *files.values()])
    for name in sorted(names):
        # A name of one word may also be a module's, a method's or a word of SQL. Servers call their hooks by name.
        if "_" in name.strip("_") and f"{name}.py" not in everything and not re.match("(on|post|pre|when)_", name):
            new = f"{_fresh(chance, letters)}_{_fresh(chance, letters)}"
            files = {path: re.sub(rf"\b{name}\b", new, text) for path, text in files.items()}
    return files


def renamed_beyond_ascii(files, chance):
    return renamed(files, chance, "äéñж任务")


def aliased(files, chance):
    """`import a` becomes `import a as x`, and `from a import b` becomes `from a import b as y`."""
    changed = {}
    for path, tree in _python(files).items():
        others = "\n".join(text for other, text in files.items() if other != path)
        nodes = list(ast.walk(tree))
        rebound = {n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)}
        rebound |= {n.arg for n in nodes if isinstance(n, ast.arg)}
        imported = [a for n in nodes if isinstance(n, (ast.Import, ast.ImportFrom)) for a in n.names]
        stem = path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
        for alias in imported:
            name = alias.name
            passed_on = re.search(rf"\b{stem}(?: import .*|[.:])\b{re.escape(name)}\b", others)
            alone = sum(each.name.partition(".")[0] == name for each in imported) == 1
            if name.isidentifier() and alone and not (alias.asname or name in rebound or passed_on):
                alias.asname = _fresh(chance)
                for node in nodes:
                    if isinstance(node, ast.Name) and node.id == name:
                        node.id = alias.asname
        changed[path] = ast.unparse(tree) + "\n"
    return files | changed


def helpers_moved(files, chance):
    """Each plain function that needs nothing of its module but imports moves to a new file."""
    changed = {}
    for path, tree in _python(files).items():
        imports = [node for node in tree.body if isinstance(node, (ast.Import, ast.ImportFrom))]
        at_hand = {(alias.asname or alias.name).partition(".")[0] for node in imports for alias in node.names}
        for position, node in enumerate(tree.body):
            if isinstance(node, ast.FunctionDef) and not node.decorator_list and _free_names(node) <= at_hand:
                if re.match("_|(on|post|pre|when)_|main$", node.name):
                    continue
                module, folder = _fresh(chance), path[: path.rfind("/") + 1]
                needed = [each for each in imports if _bound(each) & _free_names(node)]
                changed[f"{folder}{module}.py"] = "\n".join(map(ast.unparse, [*needed, node])) + "\n"
                level = int(f"{folder}__init__.py" in files)
                tree.body[position] = ast.ImportFrom(module, [ast.alias(node.name)], level)
        changed[path] = ast.unparse(tree) + "\n"
    return files | changed


def _bound(statement):
    return {(alias.asname or alias.name).partition(".")[0] for alias in statement.names}


def _free_names(function):
    nodes = list(ast.walk(function))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {node.id for node in names if not isinstance(node.ctx, ast.Load)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return ({node.id for node in names} - own - set(dir(builtins))) | shared


def windows(files, chance):
    """A byte order mark and CRLF, in every file."""
    return {path: text.replace("\n", "\r\n").encode("utf-8-sig") for path, text in files.items()}


def old_mac(files, chance):
    return _each(files, SOURCES, lambda text: text.replace("\n", "\r"))


def other_encodings(files, chance):
    coding, word = chance.choice(
        [("latin-1", "café"), ("gbk", "定时任务 誠"), ("shift_jis", "表示"), ("cp1251", "задача")]
    )
    files = _each(files, (".py",), lambda text: f"# coding: {coding}\n# {word}\n{text}".encode(coding, "replace"))
    return _each(files, (".java", ".kt"), lambda text: f"// {word}\n{text}".encode(coding, "replace"))


def utf_16(files, chance):
    """What PowerShell's `>` writes. Python itself refuses it, so Python files stay."""
    return {path: text if path.endswith(".py") else text.encode("utf-16") for path, text in files.items()}


def quoted_numbers(files, chance):
    return _each(files, (".yaml", ".yml"), lambda text: re.sub(r"(?m)(eplicas: )(\d+)$", r'\1"\2"', text))


def more_documents(files, chance):
    other = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n"
    return _each(
        files, (".yaml", ".yml"), lambda t: f"---\n{other}---\n{t}\n---\n" if t.startswith("apiVersion") else t
    )


REWRITES = (
    printed_again, spread_out, tabs, renamed, renamed_beyond_ascii, aliased, helpers_moved,
    windows, old_mac, other_encodings, utf_16, quoted_numbers, more_documents,
)  # fmt: skip
