# Pyxis and Apptainer hand the login shell's variables to the image, where its
# Python packages and compilers are the wrong ones or do not exist.
prepare_image() {
  local name
  for name in PYTHON{PATH,HOME,STARTUP,USERBASE} VIRTUAL_ENV CONDA_PREFIX \
    CC CXX CPP FC {C,CXX,CPP,LD}FLAGS CPATH {C,CPLUS}_INCLUDE_PATH LIBRARY_PATH CUDA_{HOME,PATH} CUDAHOSTCXX; do
    [[ " ${passed_variables[*]} " == *" $name "* ]] || unset "$name"
  done
  export PYTHONNOUSERSITE=1 # ~/.local
  ! is_relative_image "$image" || image=$(realpath -ms -- "${RIGSMITH_START_DIR:-$PWD}/$image")
}
