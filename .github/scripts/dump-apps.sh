#!/usr/bin/env bash
# Opens the system's own apps, and saves for each its tree, a picture, its dump and the dump's replay.
# It leaves them open, so it is for a machine that is thrown away. Usage: dump-apps.sh A11Y FOLDER
set -uo pipefail

a11y=$1
mkdir -p "$2/samples" && out=$(cd "$2" && pwd) || exit
command -v cygpath >/dev/null && out=$(cygpath -m "$out")
status=0

echo "Quick brown fox" >"$out/samples/note.txt"
cat >"$out/samples/page.html" <<'HTML'
<!doctype html><html lang="en"><title>Sample page</title><h1>Orders</h1>
<label>Name <input value="Ada"></label> <label>Key <input type="password" value="w1nter-m00n"></label>
<select aria-label="Size"><option>Small<option selected>Large</select> <button>Send</button>
<table><tr><th>Id<th>Customer<tr><td>1<td>Ada<tr><td>2<td>Grace</table>
HTML

fail() {
  echo "::error::$1"
  status=1
}

# save NAME WINDOW
save() {
  local file=$out/$1
  "$a11y" tree "$2" >"$file.tree.txt" 2>&1
  "$a11y" screenshot "$2" --path "$file.png" >/dev/null
  "$a11y" dump "$2" --path "$file.json" || { fail "$1 was not dumped"; return; }
  "$a11y" dump --replay "$file.json" >"$file.replay.txt" || fail "$1 was not replayed"
  if grep -q m00n "$file.json"; then fail "the dump of $1 has the sample password"; fi
  # Refs differ between the two, and a live app may change, so a difference only warns.
  local refs='s/ \[[ew][0-9]+\]//g'
  diff <(sed -E "$refs" "$file.tree.txt") <(sed -E "$refs" "$file.replay.txt") >"$file.diff" ||
    echo "::warning::the replay of $1 differs from its tree"
}

# open_and_save NAME WINDOW WHAT [ARGUMENT...]
open_and_save() {
  "$a11y" open "$3" --confirm -- "${@:4}" >"$out/$1.open.txt" 2>&1 || fail "$1 did not open"
  save "$1" "$2"
}

# save_after NAME WINDOW TOOL ARGUMENT opens a menu or a dialog, saves it, and closes it again.
save_after() {
  "$a11y" "$3" "$4" -w "$2" >"$out/$1.open.txt" 2>&1 || fail "$1 did not open"
  save "$1" "$2"
  "$a11y" key Escape -w "$2" >/dev/null
}

case $(uname) in
  Darwin)
    open_and_save textedit TextEdit TextEdit "$out/samples/note.txt"
    save_after textedit-open-dialog TextEdit key Cmd+O
    open_and_save finder samples "$out/samples"
    open_and_save calculator Calculator Calculator
    open_and_save safari Safari Safari "$out/samples/page.html"
    ;;
  Linux)
    open_and_save mousepad mousepad mousepad "$out/samples/note.txt"
    save_after mousepad-menu mousepad click 'menuitem "File"'
    ;;
  *)
    open_and_save notepad notepad notepad "$(cygpath -w "$out/samples/note.txt")"
    save_after notepad-menu notepad click 'menuitem "File"'
    save_after notepad-open-dialog notepad key Cmd+O
    open_and_save explorer samples explorer "$(cygpath -w "$out/samples")"
    open_and_save edge "Sample page" msedge --no-first-run "file:///$out/samples/page.html"
    ;;
esac
exit $status
