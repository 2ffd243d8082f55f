"""Adds ShedLock's modules to a Maven or Gradle build."""

import re
from collections.abc import Iterator, Sequence

from schedlint.analysis.shedlock.needs import Dependency
from schedlint.fix.jvm.markup import Markup
from schedlint.fix.jvm.text import Text

_GROUP = "net.javacrumbs.shedlock"
_AFTER_DEPENDENCIES = ("build", "repositories", "pluginRepositories", "reporting", "profiles")
_TEXT_OR_COMMENT = re.compile(
    rb'""".*?"""|\'\'\'.*?\'\'\'|"(?:\\.|\$\{[^}\r\n]*\}|[^"\\\r\n])*"|\'(?:\\.|[^\'\\\r\n])*\'|//[^\r\n]*|/\*.*?\*/',
    re.DOTALL,
)
_COMMENT_BELOW = re.compile(rb"(\r\n?|\n)[ \t]*/")
# A whole statement on one line, which the next line does not continue.
_DECLARATION = re.compile(
    rb"(?<=[\r\n])[ \t]*(implementation|compile|api)([ \t(])[^\r\n{}]*[\w)][ \t]*(?=[\r\n]\s*[\w}])"
)


def with_dependencies(path: str, data: bytes, dependencies: Sequence[Dependency]) -> bytes:
    return (_maven if path.endswith(".xml") else _gradle)(path, data, dependencies).render()


def _maven(path: str, data: bytes, dependencies: Sequence[Dependency]) -> Text:
    pom = Markup(path, data)
    variable = re.search(rb"shedlock-[\w-]+</artifactId>\s*<version>(\$\{[\w.-]+\})", data)
    lines = []
    for _, artifact, version in dependencies:
        version = variable[1].decode() if variable and version else version
        tags = {"groupId": _GROUP, "artifactId": artifact, "version": version}
        lines += ["<dependency>", *(f"\t<{k}>{v}</{k}>" for k, v in tags.items() if v), "</dependency>"]
    if section := pom.root.child("dependencies"):
        deployed = [each for each in section.children if not re.search(rb"<scope>\s*test", pom.source(each))]
        pom.add_child(section, lines, next(reversed(deployed), None))
    else:
        earlier = [each for each in pom.root.children if each.name not in _AFTER_DEPENDENCIES]
        block = ["<dependencies>", *(f"\t{line}" for line in lines), "</dependencies>"]
        pom.add_child(pom.root, block, next(reversed(earlier), None))
    return pom


def _gradle(path: str, data: bytes, dependencies: Sequence[Dependency]) -> Text:
    script = Text(path, data)
    code = _TEXT_OR_COMMENT.sub(_masked, script.data)
    declarations = list(_own_declarations(code))
    # A comment right below a declaration may be about that one.
    uncommented = [each for each in declarations if not _COMMENT_BELOW.match(script.data, each.end())]
    last = next(reversed(uncommented or declarations), None)
    # Gradle 7 dropped `compile`, and Gradle 3 has nothing else.
    keyword = "compile" if declarations and all(each[1] == b"compile" for each in declarations) else "implementation"
    brackets = path.endswith(".kts") or (last is not None and last[2] == b"(")
    sample = b"".join(script.data[each.start() : each.end()] for each in declarations) or script.data
    quote = '"' if path.endswith(".kts") or sample.count(b'"') > sample.count(b"'") else "'"
    variable = re.search(rb'shedlock-[\w-]+:(\$\w+|\$\{[\w.]+\})"', data)
    lines = []
    for _, artifact, version in dependencies:
        if variable and version:
            version, quote = variable[1].decode(), '"'
        text = quote + ":".join(filter(None, (_GROUP, artifact, version))) + quote
        lines.append(f"{keyword}({text})" if brackets else f"{keyword} {text}")
    if last is None:
        script.append(["", "dependencies {", *(script.indent_unit + line for line in lines), "}"])
    else:
        script.add_below(last.start(1), [script.indentation(last.start(1)) + line for line in lines])
    return script


def _masked(found: re.Match[bytes]) -> bytes:
    """Text becomes one word and a comment becomes space, but for a comment of several lines, which hides its first."""
    is_comment = found[0].startswith(b"/")
    if (
        is_comment
        and re.search(rb"[\r\n]", found[0])
        and found.string[: found.start()].rstrip(b" \t")[-1:] not in b"\r\n"
    ):
        return b"," + re.sub(rb"[^\r\n]", b" ", found[0][1:])
    return re.sub(rb"[^\r\n]", b" " if is_comment else b"x", found[0])


def _own_declarations(code: bytes) -> Iterator[re.Match[bytes]]:
    """Those right inside a top-level `dependencies`, and so not a plugin's, a subproject's or a condition's."""
    blocks: list[bool] = []
    position = 0
    for brace in re.finditer(rb"(\bdependencies\s*)?\{|\}", code):
        if blocks == [True]:
            found = _DECLARATION.finditer(code, position, brace.end())
            yield from (each for each in found if each[0].count(b"(") == each[0].count(b")"))
        starts_statement = code[: brace.start()].rstrip(b" \t")[-1:] in b"\r\n" if brace[1] else False
        blocks = blocks[:-1] if brace[0] == b"}" else [*blocks, starts_statement]
        position = brace.end()
