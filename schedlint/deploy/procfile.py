"""Procfiles, with the counts in `app.json` where it has any."""

import re
from collections.abc import Iterator

from schedlint.deploy import paths
from schedlint.deploy.document import load, read_text
from schedlint.deploy.workload import MANY, Command, Container, Count, Environment, NotUnderstood, Variable, Workload
from schedlint.model import Evidence, Span
from schedlint.source.files import Files

_PROCESS = re.compile(r"\s*([\w-]+)\s*:\s*(\S.*)")


def read(files: Files) -> Iterator[Environment]:
    for path in files.paths:
        if "Procfile" in path and paths.name_of(path).partition(".")[0] == "Procfile":
            try:
                yield paths.environment(path, list(_workloads(files, path)))
            except NotUnderstood as failure:
                yield paths.failed(path, failure)


def _workloads(files: Files, path: str) -> Iterator[Workload]:
    folder = paths.folder_of(path)
    app = load(files, paths.joined(folder, "app.json"))
    configured = {name: Variable((v["value"] or v).text, v.span) for name, v in app["env"].entries.items()}
    for number, line in enumerate(read_text(files, path).split("\n"), 1):
        if not (process := _PROCESS.match(line)) or process[1] in ("release", "postdeploy"):
            continue
        name, span = process[1], Span.at(path, number)
        # Heroku's Python buildpack sets it from the dyno's memory: 2 on the smallest.
        variables = {"WEB_CONCURRENCY": Variable(MANY, span), **{k: v for k, v in configured.items() if v.text}}
        command = Command.shell(process[2], span)
        container = Container(name, span, folder=folder, command=command, variables=variables, listens=name == "web")
        if quantity := app["formation"][name]["quantity"]:
            yield Workload(name, Count.of(quantity.text, quantity.span, "replica"), (container,))
        else:
            replicas = Count(evidence=(Evidence(span, f"the `{name}` process; a Procfile gives no count"),))
            yield Workload(name, replicas, (container,), uncounted=True)
