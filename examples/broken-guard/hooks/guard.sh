#!/bin/sh
if grep -q 'git push --force'; then
    echo "No force pushes. Open a pull request instead." >&2
    exit 1
fi
