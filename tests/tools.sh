# shellcheck shell=bash
# Sourced from the repository's root. Puts pytest, the linters and buf on the path, installed outside the clone.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/lenswork
export PATH="$cache/linters/bin:$PATH:$cache/tools/bin"
[ -d "$cache/linters" ] || python3 -m venv "$cache/linters"
pip install -q --disable-pip-version-check -r tests/requirements.txt
if ! command -v buf >/dev/null || ! command -v cargo-deny >/dev/null || ! command -v actionlint >/dev/null; then
    micromamba create -y -q -p "$cache/tools" -c conda-forge actionlint=1.7 buf=1.66 cargo-deny=0.19
fi
