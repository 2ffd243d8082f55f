# The commands of a rollout, by the kind of file that deploys the jobs. The first entry whose `path` and `text` both
# match is used. {name}, {container}, {kind}, {file}, {folder} and {count} are filled in, and quoted for the shell.
#   given  the shell variables that the commands need
- name: helm
  path: (^|/)(templates/|values[^/]*\.ya?ml$|Chart\.yaml$)
  given: "`RELEASE` is the Helm release; pass your usual values files too"
  deploy: helm upgrade "$RELEASE" {folder} --wait
  undo: helm rollback "$RELEASE"
  kill: kubectl delete pod "$HOLDER" --grace-period=0 --force

- name: kubernetes
  text: (?m)^kind:\s*["']?(Deployment|StatefulSet)\b
  given: "`IMAGE` is the new build"
  deploy: |-
    kubectl set image {kind}/{name} {container}="$IMAGE"
    kubectl rollout status {kind}/{name}
  undo: kubectl rollout undo {kind}/{name}
  scale: kubectl scale {kind}/{name} --replicas={count}
  kill: kubectl delete pod "$HOLDER" --grace-period=0 --force

- name: compose
  path: compose[^/]*\.ya?ml$
  deploy: docker compose -f {file} up -d --build {name}
  scale: docker compose -f {file} up -d --scale {name}={count} {name}
  kill: docker kill "$HOLDER"

- name: heroku
  path: (^|/)Procfile$
  deploy: git push heroku HEAD:main
  undo: heroku rollback
  scale: heroku ps:scale {name}={count}

- name: fly
  path: (^|/)fly[^/]*\.toml$
  deploy: fly deploy --config {file}
  scale: fly scale count {count} --process-group {name} --config {file}
