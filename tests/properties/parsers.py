"""Our own parsers, each as a function of any text, with texts to start from. scripts/fuzz.py uses them too."""

from contextlib import suppress
from pathlib import Path

from schedlint.analysis import cron
from schedlint.analysis.annotations import read_comment
from schedlint.analysis.cron_dialects import DIALECTS
from schedlint.analysis.sql import read_sql
from schedlint.deploy import hcl, shell, variables
from schedlint.deploy.document import documents, without_placeholders
from schedlint.deploy.helm import render, syntax
from schedlint.deploy.workload import NotUnderstood
from schedlint.model import Span
from schedlint.model.duration import describe_duration, parse_duration
from schedlint.source.files import Files
from schedlint.source.jvm import config_files, durations
from schedlint.source.jvm.config import Config

HERE = Span.at("file", 1)
NO_FILES = Files(Path(__file__).parent, ["*"])


def duration(text):
    for seconds in (parse_duration(text), durations.spring_duration(text), durations.shedlock_duration(text)):
        if seconds is not None and seconds >= 0:
            assert describe_duration(seconds)


def cron_expression(text):
    for dialect in DIALECTS.values():
        if (parsed := cron.from_expression(text, dialect)) is not None:
            gap = cron.shortest_gap_among([parsed])
            assert gap is None or gap >= 1


def annotation(text):
    assert all(each.span == HERE for each in read_comment(text, HERE))


def command(text):
    variables.expand(text, {})
    with suppress(NotUnderstood):
        shell.invocations(text, shell.Invocation(("sh",), HERE, {}, ""), ["web"], "start.sh", lambda *_: None)


def helm_template(text):
    defined = {}
    with suppress(NotUnderstood):
        if parts := syntax.parse(text, "web.yaml", defined):
            values = {"Values": {"n": 3, "on": True, "list": ["a", 1], "map": {"k": "v"}, "s": "text"}}
            rendered, origins = render.Renderer(defined).render(parts, values)
            assert len(origins) == rendered.count("\n") + 1


def manifest(text):
    with suppress(NotUnderstood):
        documents(without_placeholders(text), "web.yaml")


def terraform(text):
    with suppress(NotUnderstood):
        hcl.parse(text, "main.tf")


def spring_config(text):
    Config(NO_FILES).resolve(text, "App.java")
    for name in ("application.properties", "application.yml"):
        config_files.documents(name, text.encode())


PARSERS = {
    duration: ["1h30m", "2 hours", "0.5", "PT1H30M", "P2DT-3.5S", "-10ms", "100us"],
    cron_expression: ["*/5 1-3,22 * jan-mar mon-fri", "0 0 12 L-3 * ?", "0 15 10 ? * 6#3 2030", "0 0 9 15W * ?", "@daily"],
    annotation: ["# schedlint: per-node, idempotent why", "// schedlint: worst-case=4m ignore[a, JOB101] because"],
    command: [
        'exec gunicorn -w "${N:-$((2 * $(nproc) + 1))}" app:app "$@"',
        'if [ "$1" = web ] && ! [[ -z $A ]]; then cd /srv; a | b & else\nexport B=`c`; fi',
        'f() { shift; set -- a "$@"; }; case "$1" in web|x) f;; *) for i in 1 2; do g; done;; esac\ncat <<E\nx\nE',
    ],
    helm_template: [
        'n: {{ .Values.n | default 1 | int | add 2 }}{{- if and .Values.on (eq .Values.s "a") }}x{{ else }}y{{ end -}}',
        '{{ define "a" }}{{ toYaml . | nindent 2 }}{{ end }}{{ range $i, $v := .Values.list }}{{ include "a" $v }}{{ end }}',
        '{{ with dict "a" (list 1 2) }}{{ printf "%s-%d" (index . "a" 0) (div 4 2) | trunc 3 | quote }}{{ end }}{{/* c */}}',
        '{{ tpl "{{ .Values.s }}" . }}{{ merge .Values.map (dict) | toJson }}{{ ternary 1 2 (hasKey .Values "n") }}',
    ],
    manifest: ["a: &a {b: [1, '2']}\nc: {<<: *a, d: {{ n }}}\n---\n{% if x %}\ne: !reset ${F}\n"],
    terraform: ['resource "a" "b" {\n  n = var.n > 1 ? 2 : 3 # c\n  j = jsonencode([{a = "${b}"}])\n  h = <<-E\n x\n E\n}'],
    spring_config: ["${a.b:${c:5m}}", "a.b=\\u00e9 \\\n  c\n#---\nd: e", "a:\n  b: [1, {c: d}]\n---\ne: &f {g: 1}\nh: {<<: *f}"],
    read_sql: ["WITH a AS (SELECT 1) UPDATE `s`.t SET n = n + 1 /* c */ WHERE x IN (?) -- d", "INSERT INTO t ON CONFLICT"],
}  # fmt: skip
