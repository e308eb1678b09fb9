# shellcheck shell=bash
# shellcheck disable=SC2034
# What check and ports share. Both work in a folder outside the checkout.

repository=$PWD
dist=$(realpath "$1")
work=$(mktemp -d)
server=
clean_up() {
  [ -z "$server" ] || kill "$server"
  rm -rf "$work"
}
trap clean_up EXIT
cd "$work" || exit
export XDG_CACHE_HOME=$work
cp "$repository/tests/fixtures/libradeon.so" .

# Each command may exit as it likes: what it prints is the test.
expect() { # what is tested, a pattern, the command...
  local output
  output=$("${@:3}" 2>&1) || true
  grep -q -- "$2" <<<"$output" || { printf 'FAILED: %s\n%s\n' "$1" "$output" && exit 1; }
  echo "ok: $1"
}

page_of() { # program
  "$1" serve --listen 127.0.0.1:0 >served &
  server=$!
  until grep -q http:// served; do kill -0 "$server" && sleep 0.1; done
  expect "it serves the page" '^200$' curl --silent --noproxy '*' --output /dev/null --write-out '%{http_code}' \
    "$(grep -o -m1 'http://[0-9.:]*' served)/gfxfit_bg.wasm"
  kill "$server"
  server=
}

make_package() { # site-packages
  mkdir -p "$1"/{ops,ops-1.0.dist-info}
  cp libradeon.so "$1/ops/_C.so"
  echo ops/_C.so,, >"$1/ops-1.0.dist-info/RECORD"
}
