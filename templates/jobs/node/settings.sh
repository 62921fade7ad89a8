# The library of server.sh: it starts, watches and stops a node's programs, and calls the runner for the rest.

# What server.sh sets.
declare job_folder job_name job_files logs_dir logs_variables model_path node_count shares_nodes coordinator
declare node_interface ready_seconds stall_seconds open_files needed_variables step_commands engine_commands

# What the job's engine, router and clients bring.
for part in "$job_folder"/lib/parts/*.sh; do
  # shellcheck source=/dev/null
  [[ ! -f $part ]] || source "$part"
done
