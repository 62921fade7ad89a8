#!/bin/bash
# hold-memory MIB: stands in for any other program on a GPU.
# shellcheck source=/dev/null
source /run/gpus/account.sh
trap 'exit 0' TERM

read -ra gpus < <(visible_gpus)
claim "$1" "${gpus[@]}"
echo holding
wait
