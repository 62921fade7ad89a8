# The library of job.slurm and run.sh: it starts server.sh on each node, and writes status.json.

# What job.slurm sets.
declare job_folder job_name job_files logs_dir logs_variables model_path node_count node_interface coordinator
declare ready_seconds stall_seconds srun_options runtime image container_options mounts mounted_model passed_variables
declare cache_dir cache_variables

prepare_launch() {
  prepare_cache
  "launch_in_$runtime" || return
  RIGSMITH_IMAGE=$(image_json)
  export RIGSMITH_IMAGE
}
