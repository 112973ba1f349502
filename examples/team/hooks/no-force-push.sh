#!/bin/sh
# A guard: exit status 2 stops the call, and the model reads stderr.
command=$(python3 -c 'import json, sys; print(json.load(sys.stdin)["tool_input"].get("command", ""))')
case $command in
    *git\ push*--force* | *git\ push*\ -f* | *git\ push*\ +*)
        echo "No force pushes. Open a pull request instead." >&2
        exit 2
        ;;
esac
