#!/bin/sh
echo "Formatted 1 file."
