#!/usr/bin/env bash
# Measures all that docs/benchmarks.md reports, into one file for each table in build/results.
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p build/results

run() {
  echo "$(date +%T) $1"
  ./dev bench "${@:2}" --markdown >"build/results/$1.md"
}

run forward --rounds 3 --chart docs/forward.svg
for mode in backward indices uint8 blocked half dynamic compile wide chains; do
  run "$mode" --mode "$mode" --rounds 3
done
run threads --mode threads --threads 2 --rounds 3
for mode in forward backward indices uint8; do
  run "more-$mode" --mode "$mode" --suite bench/more_layers.csv --rounds 3
done
for mode in forward backward; do
  run "v3-$mode" --mode "$mode" --target x86-64-v3 --rounds 3
done
run clauses --mode clauses
run interfaces --mode interfaces --seed 2
run torch-eager --mode torch-models --only eager
run torch-compiled --mode torch-models --only compiled
run torch-formats --mode torch-models --only models
run jax --mode jax models
./dev bench --mode iree --rounds 3 >build/results/iree.md
./dev bench --mode iree --chains --rounds 3 >build/results/iree-chains.md
for seed in {2001..2010}; do
  run "cliffs-$seed" --cliffs --seed "$seed"
done
run arm --arm
./dev bench --mode calibrate report >build/results/regret.md
