#!/usr/bin/env bash
# Install narravid as a user would, from a wheel and then from git, and run build, search and serve.
# Usage: scripts/check_install.sh [PYTHON [PIN...]], where a pin is such as torch==2.13.0.
# It takes minutes and some gigabytes, so CI leaves it out.
set -euo pipefail
clone=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill; rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
# With an empty cache the models are converted too.
export NARRAVID_CACHE="$scratch/cache"
"${1:-python3}" -m venv env
source env/bin/activate

use() {
    rm -rf corpus address
    narravid --version
    narravid build "$clone/demo/videos/seed.mp4" -o corpus
    narravid search corpus "a watering can" -k 1 | grep "watering can"
    narravid serve corpus --port 0 > address &
    until [[ -s address ]]; do kill -0 $!; sleep 1; done
    for path in "" static/main.js static/styles/base.css "api/search?q=seed" api/videos/seed/thumbnail; do
        curl --fail --silent --show-error --noproxy '*' --output /dev/null "$(< address)$path"
    done
    kill $!
    wait $! || true
}

# The wheel is made from the sdist, and must hold every file of the package.
pip install --quiet build
python -m build --outdir dist "$clone" > /dev/null
diff <(git -C "$clone/src" ls-files | sort) \
    <(python -m zipfile --list dist/*.whl | awk '/^narravid\// {print $1}' | sort)
pip install --quiet --no-compile dist/*.whl "${@:2}"
use

pip uninstall --quiet --yes narravid
pip install --quiet --no-compile "git+file://$clone"
use
echo "Both installs work on $(python --version)."
