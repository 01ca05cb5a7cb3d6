#!/usr/bin/env bash
# Turns the action's inputs into one `tracedock upload`.
set -euo pipefail
shopt -s globstar

if ! command -v tracedock > /dev/null; then
  echo "tracedock is not on the PATH, so it is built, which takes some minutes." >&2
  rustup target add wasm32-unknown-unknown
  cargo install --locked --root "$RUNNER_TEMP/tracedock" --path "$GITHUB_ACTION_PATH/../server/app"
  echo "$RUNNER_TEMP/tracedock/bin" >> "$GITHUB_PATH"
  PATH=$RUNNER_TEMP/tracedock/bin:$PATH
fi

# A pattern that matches nothing stays as it is, and is then named as a missing file.
IFS=$'\n'

if [[ ${IS_FORK:-} == true && -z ${TRACEDOCK_TOKEN:-} ]]; then
  note="A pull request from a fork gets no token. Its files are checked with the built-in packs, and are not uploaded or compared."
  echo "::notice::$note"
  printf '> %s\n\n' "$note" >> "$GITHUB_STEP_SUMMARY"
  worst=0
  for file in $FILES; do
    tracedock check --format markdown -- "$file" >> "$GITHUB_STEP_SUMMARY" || worst=$(($? > worst ? $? : worst))
  done
  exit "$worst"
fi

arguments=(--summary "$GITHUB_STEP_SUMMARY")
add_each_line() {
  while IFS= read -r line; do
    [[ -z $line ]] || arguments+=("$1=$line")
  done <<< "$2"
}
add_each_line --label "${LABELS:-}"
add_each_line --rules "${RULES:-}"
add_each_line --compare-with "${COMPARE_WITH:-}"
add_each_line --junit "${JUNIT:-}"
[[ ${SPLIT:-} != true ]] || arguments+=(--split)

# shellcheck disable=SC2086
exec tracedock upload "${arguments[@]}" -- $FILES
