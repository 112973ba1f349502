# Has a hook's bash write each command to the notes. BASH_ENV names this file.
__canary_watch() {
  local root code=${BASH_EXECUTION_STRING-} script=$1 roots=${CANARY_WATCHED-}:
  case $script in /*) ;; *) script=$PWD/$script ;; esac
  if [ "${BASH_VERSINFO[0]}${BASH_VERSINFO[1]}" -ge 41 ]; then
    while [ -z "$code" ] && root=${roots%%:*} && [ "${script#"$root"/}" = "$script" ]; do
      roots=${roots#*:}
      [ -n "$roots" ] || return 1
    done
    exec 97>>"$CANARY_WATCH/notes"
    BASH_XTRACEFD=97
  else
    # The bash of macOS does not know its script yet. It traces only to stderr, so its answer
    # needs a second run.
    exec 2>>"$CANARY_WATCH/notes"
    printf '\036["took-stderr"]\n' >&2
  fi
  printf '\036start\037%s\037%s\n' "$$" "$code" >>"$CANARY_WATCH/notes"
  . "$CANARY_WATCH/functions.bash"
  PS4=$'\036${BASH_SOURCE-}\037${LINENO-}\037$?\037$$\037${PWD-}\037'
}
if __canary_watch "$0"; then
  unset -f __canary_watch
  set -x
fi
