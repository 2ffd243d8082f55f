"""Web servers: how many workers they start, which module they load, and whether they load it before they fork."""

import re
from collections.abc import Sequence

from schedlint.deploy import paths
from schedlint.deploy.document import read_text
from schedlint.deploy.knowledge import table
from schedlint.deploy.process import Place, Process, option
from schedlint.deploy.python_settings import module_setting
from schedlint.deploy.shell import Invocation
from schedlint.deploy.workload import MANY, ONE, PERHAPS_WORKERS, UNKNOWN, Count, Variable
from schedlint.model import Evidence, Span

_TRUE = ("true", "1", "yes", "on")
_DEFAULT_APPS = {"flask": ("wsgi", "app"), "fastapi": ("main", "app", "api", "app.main", "app.app", "app.api")}
_USUAL_APP_FILES = ("wsgi.py", "asgi.py", "app.py", "main.py")
_APP_VARIABLES = {"flask": "FLASK_APP", "uvicorn": "UVICORN_APP"}
_UWSGI_APP_KEYS = ("module", "wsgi", "wsgi-file", "file", "mount")
_INI_LINE = re.compile(r"\s*([\w-]+)\s*[=:]\s*(.*)")


def server(name: str, call: Invocation, place: Place) -> Process:
    entry = table("programs")["servers"][name]
    words, variables = call.words[1:], call.variables
    if name == "gunicorn" and "GUNICORN_CMD_ARGS" in variables:
        words = (*variables["GUNICORN_CMD_ARGS"].text.split(), *words)
    workdir = paths.joined(call.workdir, option(words, ("--chdir", "--app-dir", "--pythonpath", "--working-dir")) or "")
    named = option(words, entry.get("config", ()))
    config = _config(name, named, call.workdir, place)

    def setting(key: str) -> Variable | None:
        if config and not config.endswith(".py"):
            return _ini(place, config).get(key)
        starred = re.findall(r"from ([\w.]+) import \*", read_text(place.code.files, config)) if config else []
        sources = (config, *(place.code.module(each, config or "") for each in reversed(starred)))
        return next(filter(None, (module_setting(place.code.index, each, key, variables) for each in sources)), None)

    flag = UNKNOWN if PERHAPS_WORKERS in words else option(words, entry.get("flags", ()))
    given = Variable(flag, call.span) if flag is not None else variables.get(entry.get("variable", ""))
    missing = Variable(UNKNOWN, call.span) if named and not config else None
    given = given or setting("workers") or missing or variables.get(entry.get("fallback", ""))
    single = (name != "gunicorn" and "--reload" in words) or (name == "fastapi" and "dev" in words)
    preload = Variable("true", call.span) if "--preload" in words else setting("preload_app")
    default = setting("wsgi_app") or variables.get(_APP_VARIABLES.get(name, ""))
    references = [*_references(words, named), *([default.text] if default else _DEFAULT_APPS.get(name, ()))]
    module = next((found for each in references if (found := place.module(each, workdir))), None)
    # A config that is read by itself does not always name the application.
    usual = () if references else (place.file(each, workdir) for each in _USUAL_APP_FILES)
    return Process(
        "server",
        call,
        tuple(filter(None, (module, *usual))),
        workers=ONE if single else workers_of(given),
        preload=Evidence(preload.span, "loads the application before it forks")
        if _is_on(preload) and preload
        else None,
        hooks=config if config and config.endswith(".py") else None,
    )


def uwsgi(call: Invocation, place: Place) -> Process:
    words = call.words[1:]
    settings = {
        name[6:].lower().replace("_", "-"): value for name, value in call.variables.items() if name.startswith("UWSGI_")
    }
    named = [word for word in words if re.search(r"\.(ini|ya?ml|xml|json)(:\w+)?$", word)]
    for name in named or ([settings["ini"].text] if "ini" in settings else []):
        path = place.file(name.rpartition("=")[2].partition(":")[0], call.workdir)
        readable = path is not None and not path.endswith((".xml", ".json"))
        settings |= _ini(place, path) if path and readable else {"processes": Variable(UNKNOWN, call.span)}
    for word, following in zip(words, [*words[1:], "-"], strict=False):
        key, equals, value = {"-p": "--processes", "-w": "--module"}.get(word, word).partition("=")
        if key.startswith("--"):
            settings[key[2:]] = Variable(value if equals else "true" if following[:1] == "-" else following, call.span)

    def filled(key: str) -> Variable | None:
        def value(reference: re.Match[str]) -> str:
            found = call.variables.get(reference[2]) if reference[1] == "$" else settings.get(reference[2])
            return found.text if found else UNKNOWN

        found = settings.get(key)
        return found and found._replace(text=re.sub(r"([$%])\((\w+)\)", value, found.text.replace("%k", MANY, 1)))

    workers = workers_of(filled("processes") or filled("workers"))
    if (cheaper := filled("cheaper")) and (least := workers_of(cheaper)).steady:
        workers = least._replace(peak=workers.peak)
    workdir = paths.joined(call.workdir, chdir.text if (chdir := filled("chdir")) else "")
    apps = [app.text.rpartition("=")[2] for key in _UWSGI_APP_KEYS if (app := filled(key))]
    modules = tuple(found for app in apps if (found := place.module(app, workdir)))
    lazy = _is_on(settings.get("lazy-apps") or settings.get("lazy"))
    forks = workers.least > 1 or workers.steady is None or _is_on(settings.get("master")) or "-M" in words
    span = workers.evidence[0].span if workers.evidence else call.span
    preload = Evidence(span, "loads the application before it forks, as `lazy-apps` is off")
    return Process("server", call, modules, workers=workers, preload=preload if forks and not lazy else None)


def workers_of(setting: Variable | None) -> Count:
    if setting is None or setting.text in ("", "0"):
        return ONE
    return Count.of(setting.text, setting.span, "worker")


def _is_on(setting: Variable | None) -> bool:
    return setting is not None and setting.text.lower() in _TRUE


def _config(server: str, named: str | None, workdir: str, place: Place) -> str | None:
    if named is None:
        return place.file("gunicorn.conf.py", workdir, search=False) if server == "gunicorn" else None
    if named.startswith("python:"):
        return place.module(named.removeprefix("python:"), workdir)
    return place.file(named.removeprefix("file:"), workdir)


def _references(words: Sequence[str], config: str | None) -> list[str]:
    """The words that may name the application, likeliest first."""
    plain = [(before, word) for before, word in zip(["", *words], words, strict=False) if word != config]
    apps = [word.removeprefix("--app=") for _, word in plain if re.match(r"--app=|[A-Za-z_][\w./]*:[A-Za-z_]", word)]
    others = [
        word for before, word in plain if not before.startswith("-") or "=" in before or before in ("--app", "-A")
    ]
    last = [word for _, word in plain[-1:]]
    return [word for word in (*apps, *others, *last) if word not in ("run", "dev") and not word.startswith("-")]


def _ini(place: Place, path: str) -> dict[str, Variable]:
    """The flat keys of an ini, TOML or YAML file."""
    lines = enumerate(read_text(place.code.files, path).split("\n"), 1)
    return {
        match[1]: Variable(re.split(r"\s[#;]", match[2])[0].strip().strip("\"'"), Span.at(path, number))
        for number, line in lines
        if (match := _INI_LINE.match(line))
    }
