starter=${runtime/#none/server.sh}

start_nodes() { exec "${launch[@]}"; }

on_each_node() { timeout 60 "$@" </dev/null; }

resume_command() { printf %q "$job_folder/run.sh"; }

enter_run_dir() {
  if [[ $runtime == pyxis ]]; then
    echo "FAILED: Pyxis runs only under Slurm; use submit.sh, or set container.runtime to docker, apptainer or none"
    exit 1
  fi
  if ! { enter_new_run_dir "$job_folder" && write_resume; }; then
    echo "FAILED: cannot make a run folder in ${BENCHMARK_LOGS_DIR:-$logs_dir}"
    exit 1
  fi
  transcript=$RUN_DIR/run.out
  trap 'catch on_signal' HUP PIPE
}

# Loopback will do for one node, unless the recipe names an interface.
find_addresses() {
  local address=127.0.0.1
  hosts=("$(</proc/sys/kernel/hostname)")
  unset NODE_RANK SLURM_PROCID
  [[ -z $node_interface ]] || read -r _ address < <(bash server.sh address)
  export ALL_IPS=${ALL_IPS:-$address}
  [[ -n $ALL_IPS ]] || end_with FAILED 0 network "found no IPv4 address on $node_interface; check network.interface"
}

on_signal() {
  # A terminal signals the node too, so a failure of a moment ago is only that signal's effect.
  [[ $state != FAILED ]] || ((SECONDS - ended_at > 1)) || state=RUNNING
  end_with CANCELLED '' run.sh "the run was stopped by a signal"
  # A node that is still being set up does not listen yet.
  [[ -z ${nodes_pid-} ]] || kill -TERM "$nodes_pid" 2>/dev/null
}
