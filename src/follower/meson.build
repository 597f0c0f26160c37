# It goes into every program, so it is never sanitized, and has its own copy of the finder.
unsanitized = get_option('b_sanitize') == 'none' ? [] : ['-fno-sanitize=all']
versions = host_machine.cpu_family() == 'x86_64' ? ['-Wl,--version-script,' + meson.current_source_dir() / 'x86_64.map'] : []

shared_module(
  'cudashim-follow',
  'ask.c',
  'child.c',
  'dlopen.c',
  'dlopen_@0@.S'.format(host_machine.cpu_family()),
  'empty_library.c',
  'follower.c',
  'forks.c',
  'hidden_child.c',
  'interpose.c',
  'late.c',
  'live.c',
  'loaded.c',
  'look.c',
  'missed.c',
  'python.c',
  'record.c',
  'spare.c',
  'starts.c',
  'supply.c',
  'watch.c',
  common_finder,
  resolve_sources,
  '../finder/without_windows.c',
  c_args: [unsanitized, '-DSHIM_COMMAND_FROM_FOLLOWER="@0@/cudashim"'.format(relative_paths['BINDIR_FROM_STAND_INS'])],
  include_directories: internal,
  gnu_symbol_visibility: 'hidden',
  dependencies: cc.find_library('dl', required: false),
  # Lazy binding takes more stack than a signal handler may have. Each mapping adds to the start of every program.
  link_args: [unsanitized, versions, '-Wl,-z,nodelete,-z,now,--no-undefined', cc.get_supported_link_arguments('-Wl,-z,noseparate-code')],
  install: true,
  install_dir: stand_in_dir,
)
