"""`fly.toml`. It holds no count of Machines, at most a floor."""

import re
from collections.abc import Iterator
from typing import Any

from schedlint.deploy import paths
from schedlint.deploy.document import Node, read_text
from schedlint.deploy.workload import Build, Command, Container, Count, Environment, NotUnderstood, Variable, Workload
from schedlint.model import Evidence, Span
from schedlint.source.files import Files

_NAME = re.compile(r"(^|/)fly([-._][\w.-]+)?\.toml$")


def read(files: Files) -> Iterator[Environment]:
    for path in filter(_NAME.search, files.ending(".toml")):
        import tomllib

        text = read_text(files, path)
        try:
            config = _tree(tomllib.loads(text), text, Span.at(path, 1))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            yield paths.failed(path, NotUnderstood(Span.at(path, 1), f"is not valid TOML ({error})"))
        else:
            yield paths.environment(path, list(_workloads(config, paths.folder_of(path))))


def _tree(value: Any, text: str, span: Span) -> Node:
    """`tomllib` keeps no lines, so a key is taken to be where it is first written."""
    if isinstance(value, list):
        return Node([_tree(item, text, span) for item in value], span)
    if not isinstance(value, dict):
        return Node(str(value), span)
    entries = {}
    for position, (key, item) in enumerate(value.items()):
        found = re.search(rf"^[ \t\[]*{re.escape(key)}\b", text, re.MULTILINE) if position < 200 else None
        entries[key] = _tree(item, text, Span.at(span.path, text.count("\n", 0, found.start()) + 1) if found else span)
    return Node(entries, span)


def _workloads(config: Node, folder: str) -> Iterator[Workload]:
    dockerfile = paths.joined(folder, config.at("build.dockerfile").text or "Dockerfile")
    image = config.at("build.image").text
    build = None if image else Build(folder, dockerfile, config.at("build.build-target").text or None)
    variables = {name: Variable(value.text, value.span) for name, value in config["env"].entries.items()}
    overlap = config.at("deploy.strategy").text in ("canary", "bluegreen")
    services = [*config["http_service"].items, *config["services"].items]
    for name, line in (config["processes"].entries or {"app": config.holding(None)}).items():
        own = [each for each in services if name in ([group.text for group in each["processes"].items] or [name])]
        replicas = Count()
        for service in own:
            floor = service["min_machines_running"]
            if (floor.number() or 0) > 1:
                replicas = Count(many=True, evidence=(Evidence(floor.span, f"at least {floor.text} replicas"),))
            elif service["auto_stop_machines"].text in ("", "False", "off"):
                replicas = Count(many=True, evidence=(Evidence(service.span, "Fly starts 2 replicas of a service"),))
        command = Command.shell(line.text, line.span) if line else None
        container = Container(name, line.span, image, build, command=command, variables=variables, listens=bool(own))
        yield Workload(name, replicas, (container,), overlap, uncounted=True)
