# In a folder of its own, since it has the package's name.
custom_target(
  input: package,
  output: on_windows ? 'cudashim.exe' : 'cudashim',
  command: [
    [python, '-c', 'import os, shutil, sys; shutil.copy(sys.argv[1] + "/bin/" + os.path.basename(sys.argv[2]), sys.argv[2])'],
    ['@INPUT@', '@OUTPUT@'],
  ],
  build_always_stale: true,
  install: true,
  install_dir: get_option('bindir'),
)
