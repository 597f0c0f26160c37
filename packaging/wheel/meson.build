# meson-python would scatter an ordinary installation over the environment, and leave out its links. So that is
# made by a build of its own, and meson-python sees only the package that holds it, and the command.
if meson.is_cross_build()
  error('pip builds cudashim only for the machine that it runs on. `./dev dist` writes wheels for the others.')
endif
python = import('python').find_installation(pure: true)

package = custom_target(
  'package',
  output: 'cudashim',
  command: [
    [python, '-B', files('build.py'), '--option=nvtx_include=' + get_option('nvtx_include')],
    [find_program('meson').full_path(), '@PRIVATE_DIR@', '@OUTPUT@'],
  ],
  build_always_stale: true,
  console: true,
  install: true,
  install_dir: python.get_install_dir(),
)

subdir('scripts')
