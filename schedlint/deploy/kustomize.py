"""Kustomize: each overlay that no other builds on is an environment."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from schedlint.deploy import kubernetes, paths
from schedlint.deploy.document import Node, documents, load, read_text
from schedlint.deploy.images import image_name
from schedlint.deploy.patches import json_patched, merge_patched, replaced
from schedlint.deploy.variables import env_file
from schedlint.deploy.workload import Environment, NotUnderstood
from schedlint.source.files import Files

_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_MAX_STEPS = 500


def read(files: Files, taken: set[str]) -> Iterator[Environment]:
    by_folder = {paths.folder_of(path): path for path in files.ending(*_NAMES) if paths.name_of(path) in _NAMES}
    built: dict[str, Environment] = {}
    bases: set[str] = set()
    for folder, path in by_folder.items():
        builder = _Builder(files, by_folder, taken, bases)
        name = paths.stage_of(path) or (paths.name_of(folder) if "overlay" in path else None)
        try:
            if load(files, path)["kind"].text != "Component":
                built[folder] = paths.environment(path, kubernetes.workloads(builder.build(folder, [])), name)
        except NotUnderstood as failure:
            built[folder] = paths.failed(path, failure)
    # A patch that nothing lists looks like a manifest with no count.
    prefixes = tuple(f"{folder}/" for folder in by_folder if folder)
    taken.update(path for path in files.ending(".yaml", ".yml") if path.startswith(prefixes))
    yield from _joined([each for folder, each in built.items() if folder not in bases])


def _joined(environments: list[Environment]) -> list[Environment]:
    """Folders of one stage that run different things, as `web/` and `worker/` do, are parts of one deployment."""

    def runs(environment: Environment) -> set[object]:
        containers = [(workload.name, each) for workload in environment.workloads for each in workload.containers[:1]]
        commands = {
            (image_name(each.image), *(part.words for part in (each.entrypoint, each.command) if part))
            for _, each in containers
        }
        return {*commands, *(name for name, _ in containers)}

    stages: dict[object, list[Environment]] = {}
    for each in environments:
        stages.setdefault((each.name, each.weight, each.failure), []).append(each)
    found = []
    for parts in stages.values():
        if sum(len(runs(each)) for each in parts) == len(set().union(*map(runs, parts))):
            parts[:] = [parts[0]._replace(workloads=tuple(w for each in parts for w in each.workloads))]
        found += parts
    return found


class _Builder:
    def __init__(self, files: Files, by_folder: dict[str, str], taken: set[str], bases: set[str]) -> None:
        self._files, self._by_folder, self._taken, self._bases = files, by_folder, taken, bases
        self._steps = 0
        self._top: str | None = None

    def build(self, folder: str, objects: list[Node]) -> list[Node]:
        """`objects` are those that a component is applied to. Names keep no prefix or suffix, so references hold."""
        self._top = folder if self._top is None else self._top
        config = load(self._files, self._by_folder[folder])
        for entry in (*config["resources"].items, *config["bases"].items):
            objects = [*objects, *self._resource(folder, entry, [])]
        objects = self._generated(folder, config, objects)
        for entry in config["components"].items:
            objects = self._resource(folder, entry, objects)
        for key in ("patchesStrategicMerge", "patches", "patchesJson6902"):
            for entry in config[key].items:
                objects = self._patched(folder, entry, objects)
        for entry in config["replicas"].items:
            patch = entry.holding({"spec": entry.holding({"replicas": entry["count"]})})
            objects = [merge_patched(each, patch) if _is_scaled(each, entry) else each for each in objects]
        for entry in config["images"].items:
            objects = [_with_image(each, entry) for each in objects]
        for entry in config["replacements"].items:
            for replacement in load(self._files, self._path(folder, entry["path"])).items if entry["path"] else [entry]:
                objects = _replacement(replacement, objects)
        return objects

    def _path(self, folder: str, entry: Node) -> str:
        path = paths.joined(folder, entry.text)
        if path not in self._files.known:
            raise NotUnderstood(entry.span, "refers to a file that is not in the project")
        self._taken.add(path)
        return path

    def _resource(self, folder: str, entry: Node, objects: list[Node]) -> list[Node]:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise NotUnderstood(entry.span, f"includes itself, or more than {_MAX_STEPS} resources")
        target = paths.joined(folder, entry.text)
        if target in self._by_folder:
            # A base is still what production runs when only a developer's overlay builds on it.
            if target != self._top and not paths.is_development(self._top or ""):
                self._bases.add(target)
            return self.build(target, objects)
        if "secret" in target.lower() and target not in self._files.known:
            return objects  # kept out of the repository on purpose
        text = read_text(self._files, self._path(folder, entry))
        return [*objects, *(kubernetes.objects_in(text, target) if kubernetes.may_hold_workloads(text) else ())]

    def _generated(self, folder: str, config: Node, objects: list[Node]) -> list[Node]:
        for entry in config["configMapGenerator"].items:
            data: dict[str, Node] = {}
            for file in (*entry["envs"].items, *entry["env"].items):
                found = env_file(self._files, paths.joined(folder, file.text))
                data |= {name: Node(value.text, value.span) for name, value in found.items()}
            for literal in entry["literals"].items:
                name, _, value = literal.text.partition("=")
                data[name] = literal.holding(value.strip("\"'"))
            identity = "ConfigMap", entry["name"].text
            for old in objects if entry["behavior"].text == "merge" else ():
                data = old["data"].entries | data if kubernetes.identity(old) == identity else data
            made = {"kind": entry.holding("ConfigMap"), "metadata": entry, "data": entry.holding(data)}
            objects = [*(each for each in objects if kubernetes.identity(each) != identity), entry.holding(made)]
        return objects

    def _patched(self, folder: str, entry: Node, objects: list[Node]) -> list[Node]:
        source = entry["patch"] or entry["path"] or entry
        if entry["patch"] or "\n" in source.text:
            first = source.span.line + ("\n" in source.text)
            lines = [source.span.at(source.span.path, first + n) for n in range(source.text.count("\n") + 1)]
            patches = documents(source.text, source.span.path, lines)
        else:
            path = self._path(folder, source)
            patches = documents(read_text(self._files, path), path)
        for patch in patches:
            apply = json_patched if isinstance(patch.value, list) else merge_patched
            target = entry["target"] or patch.holding({"kind": patch["kind"], "name": patch.at("metadata.name")})
            change = (
                patch.holding({k: v for k, v in patch.entries.items() if k != "metadata"}) if patch.entries else patch
            )
            objects = [
                result for each in objects if (result := apply(each, change) if _selects(target, each) else each)
            ]
        return objects


def _is_scaled(node: Node, entry: Node) -> bool:
    kind, name = kubernetes.identity(node)
    return name == entry["name"].text and kind in ("Deployment", "StatefulSet", "ReplicaSet")


def _selects(target: Node, node: Node) -> bool:
    kind, name = kubernetes.identity(node)
    labels = [pair.replace("==", "=").partition("=") for pair in target["labelSelector"].text.split(",") if pair]
    return (
        _matches(target["kind"].text, kind)
        and _matches(target["name"].text, name)
        and all(node.at("metadata.labels")[key.strip()].text == value.strip() for key, _, value in labels)
    )


def _matches(pattern: str, name: str) -> bool:
    """Of a regular expression, only `.*` and `|` are read: others could take unbounded time."""
    return not pattern or any(
        fnmatchcase(name, each) for each in re.sub(r"[()^$]", "", pattern).replace(".*", "*").split("|")
    )


def _with_image(node: Node, entry: Node) -> Node:
    containers = node.at("spec.template.spec.containers").items if entry["newName"] else []
    for position, container in enumerate(containers):
        if re.sub(r"[:@][^/]*$", "", container["image"].text) == entry["name"].text:
            node = replaced(node, ["spec", "template", "spec", "containers", str(position), "image"], entry["newName"])
    return node


def _replacement(replacement: Node, objects: list[Node]) -> list[Node]:
    source = replacement["source"]
    origin = next((each for each in objects if _selects(source, each)), None)
    value = origin.at(source["fieldPath"].text or "metadata.name") if origin else None
    for target in replacement["targets"].items if value else ():
        for field in target["fieldPaths"].items:
            keys = re.findall(r"\[[^\]]*\]|[^.]+", field.text)
            objects = [replaced(each, keys, value) if _selects(target["select"], each) else each for each in objects]
    return objects
