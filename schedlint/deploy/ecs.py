"""Amazon ECS: task and service files in JSON, and Terraform. The count is on the service, never on the task."""

import re
from collections.abc import Iterator

from schedlint.deploy import hcl, paths
from schedlint.deploy.document import Node, documents, read_text, without_placeholders
from schedlint.deploy.workload import UNKNOWN, Container, Count, Environment, NotUnderstood, Variable, Workload
from schedlint.model import Evidence
from schedlint.source.files import Files

_JSON_NAME = re.compile(r"(task|ecs|service|container|aws|deploy).*\.json(\.\w+)?$", re.IGNORECASE)
_MAX_HOPS = 10


def read(files: Files) -> Iterator[Environment]:
    yield from _from_json(files)
    for folder in sorted({paths.folder_of(path) for path in files.containing("aws_ecs_service", (".tf",))}):
        for path, source in _variable_sources(files, folder):
            try:
                workloads = list(_Module(files, folder, path, source).workloads())
                yield paths.environment(path or folder, workloads)
            except NotUnderstood as failure:
                yield paths.failed(path or folder, failure)


def _json(files: Files, path: str) -> Node:
    found = documents(without_placeholders(read_text(files, path)), path)
    return found[0] if found else hcl.parse("", path)


def _from_json(files: Files) -> Iterator[Environment]:
    by_stage: dict[str | None, list[Node]] = {}
    for path in filter(_JSON_NAME.search, files.ending(".json", ".json.tpl", ".json.template")):
        text = read_text(files, path)
        if '"containerDefinitions"' in text or '"desiredCount"' in text:
            try:
                by_stage.setdefault(paths.stage_of(path), []).append(_json(files, path))
            except NotUnderstood as failure:
                yield paths.failed(path, failure)
    for stage, found in by_stage.items():
        tasks = [task for each in found if (task := each if each["family"] else each["taskDefinition"]).entries]
        services = [each for each in found if each["desiredCount"] or each["schedulingStrategy"]]
        workloads = []
        for task in tasks:
            named = [
                s for s in services if paths.name_of(s["taskDefinition"].text).split(":")[0] == task["family"].text
            ]
            service = next(iter(named or (services if len(tasks) == 1 else ())), task.holding(None))
            surge = service.at("deploymentConfiguration.maximumPercent")
            replicas = _replicas(service["desiredCount"], service["schedulingStrategy"])
            workload = _workload(task["family"].text, replicas, task["containerDefinitions"], surge)
            workloads.append(workload if service else workload._replace(overlap=None))
        yield paths.environment(stage or "", workloads)


def _replicas(count: Node, strategy: Node) -> Count:
    if strategy.text == "DAEMON":
        return Count(many=True, evidence=(Evidence(strategy.span, "one replica on every node"),))
    return Count.of(count.text, count.span, "replica") if count else Count()


def _workload(name: str, replicas: Count, definitions: Node, maximum_percent: Node) -> Workload:
    containers = tuple(
        Container(
            each["name"].text,
            each.span,
            each["image"].text or UNKNOWN,
            entrypoint=each["entryPoint"].command,
            command=each["command"].command,
            variables={v["name"].text: Variable(v["value"].text, v.span) for v in each["environment"].items},
            workdir=each["workingDirectory"].text,
            listens=bool(each["portMappings"].items),
        )
        for each in definitions.items or [definitions]
    )
    percent = maximum_percent.number(200)
    overlap = None if percent is None else replicas.least * percent // 100 > replicas.least
    return Workload(name, replicas, containers, overlap)


def _variable_sources(files: Files, folder: str) -> list[tuple[str | None, str | None]]:
    """The files that give a module its variables: callers of it, with the name of their block, or `.tfvars`."""
    sources: list[tuple[str | None, str | None]] = []
    for path in files.containing("source", (".tf",)):
        calls = re.findall(r'module\s+"([^"]+)"\s*\{[^{}]*?source\s*=\s*"(\.[^"]*)"', read_text(files, path))
        sources += [(path, name) for name, source in calls if paths.joined(paths.folder_of(path), source) == folder]
    sources += [(path, None) for path in files.ending(".tfvars") if paths.is_under(path, folder)]
    return sources[:24] or [(None, None)]


class _Module:
    def __init__(self, files: Files, folder: str, source: str | None, block: str | None) -> None:
        self._files, self._folder = files, folder
        self._trees = [self._parse(path) for path in files.ending(".tf") if paths.folder_of(path) == folder]
        given = self._parse(source) if source else self._trees[0].holding(None)
        self._given = given["module"][block] if block else given

    def workloads(self) -> Iterator[Workload]:
        tasks = self._resources("aws_ecs_task_definition")
        for name, service in self._resources("aws_ecs_service").items():
            task = tasks.get(_resource_name(service["task_definition"]), service.holding(None))
            replicas = _replicas(self._value(service["desired_count"]), service["scheduling_strategy"])
            for target in self._resources("aws_appautoscaling_target").values():
                if f"aws_ecs_service.{name}." in target["resource_id"].text:
                    low, high = self._value(target["min_capacity"]), self._value(target["max_capacity"])
                    replicas = Count.between(low.number(), high.number(), low.span)
            surge = self._value(service["deployment_maximum_percent"])
            yield _workload(name, replicas, self._definitions(task["container_definitions"]), surge)

    def _parse(self, path: str) -> Node:
        return hcl.parse(read_text(self._files, path), path)

    def _resources(self, kind: str) -> dict[str, Node]:
        return {name: node for tree in self._trees for name, node in tree["resource"][kind].entries.items()}

    def _value(self, node: Node) -> Node:
        for _ in range(_MAX_HOPS):
            if node.tag != hcl.REFERENCE:
                return node
            kind, _, name = node.text.partition(".")
            if kind == "var" and (given := self._given.at(name)):
                return given.holding(UNKNOWN) if given.tag == hcl.REFERENCE else given
            key = {"var": f"variable.{name}.default", "local": f"locals.{name}"}.get(kind)
            node = next((found for tree in self._trees if key and (found := tree.at(key))), node.holding(UNKNOWN))
        return node.holding(UNKNOWN)

    def _definitions(self, node: Node) -> Node:
        node = self._value(node)
        if node.tag in ("file", "templatefile") and node.items:
            path = paths.joined(self._folder, node.items[0].text.replace("${path.module}/", ""))
            return _json(self._files, path) if path in self._files.known else node.holding(None)
        return self._resolved(node, 4)

    def _resolved(self, node: Node, levels: int) -> Node:
        node = self._value(node)
        if isinstance(node.value, str):
            return node.holding(without_placeholders(node.text))
        if levels == 0 or (node.tag and isinstance(node.value, list) and node.tag != "seq"):
            return node.holding(UNKNOWN)  # a function's result
        if isinstance(node.value, list):
            return node.holding([self._resolved(item, levels - 1) for item in node.items[:100]])
        wanted = ("name", "image", "entryPoint", "command", "environment", "value", "workingDirectory", "portMappings")
        return node.holding({key: self._resolved(node[key], levels - 1) for key in wanted if node[key]} or None)


def _resource_name(reference: Node) -> str:
    found = re.search(r"aws_ecs_task_definition\.([\w-]+)", reference.text)
    return found[1] if found else ""
