#!/usr/bin/env bash
# usage: tools/package.sh [TARGET...]
# Fills dist/ with the program for this machine and for each other target, the static site, the crates and the npm package.
set -euo pipefail
# shellcheck source=tools/setup.sh
source tools/setup.sh
dist=$PWD/dist
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
host=$(rustc --print host-tuple)
DOCUMENTS=(README.md CHANGELOG.md CONTRIBUTING.md SECURITY.md LICENSE-* docs)

# An archive gets its wheel's program.
program_of() { echo "$stage/$1/gfxfit-$VERSION.data/scripts"/gfxfit*; }

# maturin refuses a program for Linux that needs more than glibc 2.17.
wheel() { # target, folder
  local oldest=()
  [[ $1 != *linux* ]] || oldest=(--compatibility manylinux2014)
  maturin build --release --zig --target "$1" "${oldest[@]}" --out "$stage/$1"
  python3 -m zipfile --extract "$stage/$1"/*.whl "$stage/$1"
  chmod +x "$(program_of "$1")"
  mkdir -p "$2"
  mv "$stage/$1"/*.whl "$2"
}

manuals() {
  local program share=$stage/share
  program=$(program_of "$host")
  mkdir -p "$share"/{doc/gfxfit,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
  "$program" generate man --to "$share/man/man1" >/dev/null
  "$program" completions bash >"$share/bash-completion/completions/gfxfit"
  "$program" completions zsh >"$share/zsh/site-functions/_gfxfit"
  "$program" completions fish >"$share/fish/vendor_completions.d/gfxfit.fish"
  cp -r "${DOCUMENTS[@]}" deploy "$share/doc/gfxfit"
}

# Laid out like /usr/local, so that it can be unpacked there.
tarball() { # target, folder
  local name=gfxfit-$VERSION-$1
  mkdir -p "$stage/$name/bin"
  cp "$(program_of "$1")" "$stage/$name/bin"
  cp -r "$stage/share" "$stage/$name"
  tar -czf "$2/$name.tar.gz" --owner=0 --group=0 --sort=name -C "$stage" "$name"
}

# With no folder at its top, since Windows makes one when it unpacks.
windows_zip() { # target
  "$(program_of "$host")" completions powershell >"$stage/gfxfit-completions.ps1"
  python3 -m zipfile --create "$dist/gfxfit-$VERSION-$1.zip" "$(program_of "$1")" "$stage/gfxfit-completions.ps1" "${DOCUMENTS[@]}"
}

# From a copy of the source, into which the built page is put for the server's crate to carry.
crates() {
  local source=$stage/source
  mkdir "$source"
  tar -c --exclude=node_modules Cargo.* README.md LICENSE-* bench cli core fuzz live npm rewrite runtime-bridge server web words | tar -x -C "$source"
  cp -r "$dist/site" "$source/server/page"
  for crate in core core/isa live rewrite runtime-bridge server words; do cp LICENSE-* "$source/$crate"; done
  cargo package --quiet --locked --no-verify --manifest-path "$source/Cargo.toml" --target-dir "$stage/target" \
    --package=gfxfit{-words,-isa,-core,-live,-rewrite,-runtime-bridge,-server,}
  mkdir "$dist/crates"
  cp "$stage"/target/package/*.crate "$dist/crates"
}

rm -rf "$dist"
wheel "$host" "$dist"
manuals
tarball "$host" "$dist"
"$(program_of "$host")" generate site --to "$dist/site" >/dev/null
crates
npm/build "$dist" page >/dev/null
# These go apart, so that dist/*.whl and dist/*.tar.gz are those that work here.
for target in "$@"; do
  wheel "$target" "$dist/cross"
  if [[ $target = *windows* ]]; then windows_zip "$target"; else tarball "$target" "$dist/cross"; fi
done
du -sh dist/*
