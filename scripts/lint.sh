# shellcheck shell=bash
# The checks of ./dev lint. They need the generated and precompiled headers.

format_cpp() {
  find bench cmake examples include lib python test tools \
    \( -name '*.c' -o -name '*.cpp' -o -name '*.h' \) -exec clang-format-22 "$@" {} +
}

# Every C++ source of the build, one process per core.
tidy_build() {
  run-clang-tidy-22 -clang-tidy-binary clang-tidy-22 -p build -j "$(nproc)" -quiet -hide-progress \
    -source-filter '^(?!.*/build/(venv|CMakeFiles)/).*\.cpp$' "$@"
}

# The benchmark compiles its sources itself, and one of them needs oneDNN's headers.
tidy_bench() {
  local sources=(bench/floor.cpp)
  if [[ -f build/peers/include/dnnl.h ]]; then sources=(bench/*.cpp); fi
  clang-tidy-22 --quiet "${sources[@]}" -- -std=c++17 -march=native -isystem build/peers/include
}

fix_style() {
  # What cannot be mended is reported by the checks that follow.
  build/venv/bin/ruff check --quiet --fix --exit-zero . >/dev/null
  build/venv/bin/ruff format --quiet .
  format_cpp -i
}

check_style() {
  local check failed=()
  for check in "build/venv/bin/ruff format --check ." "build/venv/bin/ruff check ." \
    build/venv/bin/mypy "build/venv/bin/python scripts/check_"{layers,planner}.py \
    "format_cpp --dry-run --Werror" \
    tidy_bench tidy_build; do
    echo "lint: $check"
    $check || failed+=("$check;")
  done
  ((${#failed[@]} == 0)) || die "these checks failed: ${failed[*]}"
}
