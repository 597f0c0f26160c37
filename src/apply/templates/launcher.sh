#!/bin/sh
# Written by `cudashim bundle`: starts the program beside this file with the bundle's own copy of `cudashim run`.

# cudashim_run PROGRAM DIRECTORY [ARG...]
cudashim_run() {
    # The x keeps a final newline of the path from being dropped.
    cudashim_here=$(PATH=${PATH:+$PATH:}/usr/bin:/bin readlink -f -- "$0" && echo x) || exit 125
    cudashim_program=${cudashim_here%/*}/$1
    cudashim_command=${cudashim_here%/*}/$2/cudashim
    shift 2
    exec "$cudashim_command" run -- "$cudashim_program" "$@"
}
