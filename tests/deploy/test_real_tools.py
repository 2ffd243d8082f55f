"""The readers against `helm template`, `kustomize build` and `docker compose config`."""

import json
import random

import pytest
import yaml

from schedlint.deploy import kubernetes
from schedlint.deploy.deployments import platform_environments
from schedlint.source.files import Files
from tests.deploy.support import copies, deployment, tool
from tests.projects import write


def gist(workloads):
    return sorted(
        (
            each.name,
            each.replicas[:2],
            each.overlap,
            [
                (c.image.partition(":")[0], [w and w.words for w in (c.entrypoint, c.command)], texts(c.variables))
                for c in each.containers
            ],
        )
        for each in workloads
    )


def texts(variables):
    return {name: value.text for name, value in variables.items()}


def ours(root, name):
    (found,) = [each for each in platform_environments(Files(root)) if each.name == name and each.workloads]
    return found.workloads


def rendered(text):
    return gist(kubernetes.workloads(kubernetes.objects_in(text, "rendered.yaml")))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("{}", (1, 1)),
        ("replicaCount: 4", (4, 4)),
        ("replicaCount: 4\nautoscaling: {enabled: true, minReplicas: 2}", (2, 100)),
    ],
)
def test_the_chart_that_helm_creates(tmp_path, values, expected):
    tool("helm", "create", "shop", cwd=tmp_path)
    files = {
        "shop/values-prod.yaml": f"{values.replace('{}', '')}\nimage: {{repository: acme/shop}}",
        "Dockerfile": "FROM python\nCOPY . .\nCMD gunicorn app:app",
    }
    found = copies(tmp_path, files)
    assert (found.steady, found.peak, found.overlap, found.environment) == (*expected, True, "prod")
    theirs = tool("helm", "template", "shop", "-f", "shop/values-prod.yaml", cwd=tmp_path)
    assert gist(ours(tmp_path, "prod")) == rendered(theirs)


CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    "chart/values.yaml": """
        image: acme/shop
        env: {MODE: web}
        roles:
          web: {count: 2, args: [gunicorn, "app:app"]}
          beat: {single: true, args: [celery, beat]}
    """,
    "chart/templates/_helpers.tpl": """
        {{/* A name, with }} in a comment */}}
        {{- define "shop.name" -}}
        {{ printf "%s-%s" .root.Chart.Name .role | trunc 63 | trimSuffix "-" }}
        {{- end }}
    """,
    "chart/templates/roles.yaml": """
        {{- range $role, $settings := .Values.roles }}
        {{- if not (eq (toString $settings.enabled) "false") }}
        {{- $count := 1 }}
        {{- if $settings.single }}{{ else if hasKey $settings "count" }}{{ $count = $settings.count }}
        {{- else }}{{ $count = add ($.Values.spare | default 1) 1 }}{{ end }}
        ---
        apiVersion: apps/v1
        kind: {{ ternary "StatefulSet" "Deployment" (dig "stateful" false $settings) }}
        metadata:
          name: {{ include "shop.name" (dict "root" $ "role" $role) }}
        spec:
          replicas: {{ $count }}
          {{- with $settings.strategy }}
          strategy:
            {{- toYaml . | nindent 4 }}
          {{- end }}
          template:
            spec:
              containers:
                - name: {{ $role }}
                  image: {{ required "an image" $.Values.image | quote }}
                  args: {{ toJson $settings.args }}
                  env:
                    {{- range $name, $value := merge (deepCopy ($settings.env | default dict)) $.Values.env }}
                    - name: {{ $name }}
                      value: {{ tpl (toString $value) $ | quote }}
                    {{- end }}
        {{- end }}
        {{- end }}
    """,
}


@pytest.mark.parametrize("seed", range(8))
def test_a_chart_with_random_values(tmp_path, seed):
    chance = random.Random(seed)
    choices = {
        "count": [1, 5, 12],
        "enabled": [True, True, False],
        "single": [True, False],
        "stateful": [True, False],
        "strategy": [{"type": "Recreate"}, {"type": "RollingUpdate"}],
        "env": [{"MODE": "{{ .Chart.Name }}"}, {"WEB_CONCURRENCY": 3}],
    }
    roles = {
        role: {k: chance.choice(v) for k, v in choices.items() if chance.random() < 0.5} for role in ("web", "beat")
    }
    roles["extra"] = {"args": ["python", "app.py"]}
    write(tmp_path, CHART | {"chart/values-prod.yaml": yaml.dump({"roles": roles, "spare": chance.randrange(4)})})
    theirs = tool("helm", "template", "chart", "-f", "chart/values-prod.yaml", cwd=tmp_path)
    assert gist(ours(tmp_path, "prod")) == rendered(theirs)


@pytest.mark.parametrize(
    "overlay",
    [
        "",
        "replicas: [{name: web, count: 7}]",
        "patches: [{path: patch.yaml}]",
        "patchesStrategicMerge: [patch.yaml]\nreplicas: [{name: clock, count: 2}]",
        "patches: [{path: steps.yaml, target: {kind: Deployment, name: 'w.*'}}]",
        "patches: [{path: delete.yaml}]",
        "patches:\n- target: {kind: Deployment}\n  patch: |\n    - {op: replace, path: /spec/replicas, value: 9}",
        "components: [../../scaling]",
        "images: [{name: shop, newName: acme/store}]",
        "configMapGenerator: [{name: settings, behavior: merge, literals: [WEB_CONCURRENCY=6]}]",
        """replicas: [{name: web, count: 7}]
replacements:
- source: {kind: Deployment, name: web, fieldPath: spec.replicas}
  targets: [{select: {name: clock}, fieldPaths: [spec.replicas]}]""",
    ],
)
def test_overlays(tmp_path, overlay):
    header = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: %s}\n"
    web = "args: [gunicorn, 'app:app']\nenv: [{name: A, value: a}]\nenvFrom: [{configMapRef: {name: settings}}]"
    files = {
        "base/kustomization.yaml": "resources: [all.yaml]\nconfigMapGenerator: [{name: settings, literals: [B=b]}]",
        "base/all.yaml": f"{deployment(container=web)}---\n{deployment('replicas: 1', name='clock')}",
        "scaling/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [h.yaml]",
        "scaling/h.yaml": """
            apiVersion: autoscaling/v2
            kind: HorizontalPodAutoscaler
            metadata: {name: web}
            spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: 4, maxReplicas: 8}
        """,
        "overlays/prod/kustomization.yaml": f"resources: [../../base]\n{overlay}",
        "overlays/prod/patch.yaml": header % "web"
        + "spec: {strategy: {type: Recreate}, template: {spec: {containers: [{name: web, env: [{name: C, value: c}]}]}}}",
        "overlays/prod/delete.yaml": header % "clock" + "$patch: delete",
        "overlays/prod/steps.yaml": """
            - {op: remove, path: /spec/replicas}
            - {op: add, path: /spec/template/spec/containers/0/args/-, value: --preload}
        """,
    }
    write(tmp_path, files)
    assert gist(ours(tmp_path, "prod")) == rendered(tool("kustomize", "build", "overlays/prod", cwd=tmp_path))


@pytest.mark.parametrize(
    "override",
    [
        "web: {deploy: {replicas: 5}}",
        "web: {deploy: {replicas: '${COUNT}'}, command: 'gunicorn -w ${UNSET:-3} app:app'}",
        "web: {deploy: !reset null, environment: {B: over}}",
        "web: {environment: !override [C=c]}",
        "clock: {scale: 3, entrypoint: [python], command: [clock.py], environment: [COUNT]}",
        "clock: {profiles: [tools]}",
    ],
)
def test_compose_overrides(tmp_path, override):
    files = {
        ".env": "# counts\nCOUNT=6\n",
        "shared.env": 'export QUOTED="a b"\nPLAIN=c # remark\n',
        "common.yaml": "services:\n  python: {image: shop, env_file: shared.env, environment: [A=a]}",
        "compose.yaml": """
            x-scaled: &scaled
              deploy: {replicas: 2}
            services:
              web:
                <<: *scaled
                extends: {file: common.yaml, service: python}
                command: gunicorn "app:app"
                environment: {B: b}
              clock:
                image: shop
        """,
        "compose.prod.yaml": f"services:\n  {override}",
    }
    write(tmp_path, files)
    arguments = "-p", "shop", "-f", "compose.yaml", "-f", "compose.prod.yaml", "config", "--format", "json"
    theirs = json.loads(tool("docker-compose", *arguments, cwd=tmp_path))["services"]
    found = {}
    for each in ours(tmp_path, "prod"):
        (container,) = each.containers
        words = [part and list(part.words) for part in (container.entrypoint, container.command)]
        found[each.name] = each.replicas.steady, *words, texts(container.variables)
    assert found == {
        name: (
            each.get("deploy", {}).get("replicas", each.get("scale", 1)),
            each.get("entrypoint"),
            each.get("command"),
            each.get("environment", {}),
        )
        for name, each in theirs.items()
    }
