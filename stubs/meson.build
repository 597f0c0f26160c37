# Python must not write its cache into the source tree, and starts sooner without site-packages.
generate = [python, '-B', '-S', files('generate.py'), '--system', host_machine.system()]
generator_parts = files('import_library.py', 'x86_64_pe.masm', '../def/export_lists.py')
stub_includes = [internal, include_directories('.')]

# `stand_ins` comes from the catalogue. For each, what generate.py needs to know of its exports.
lists = {}
list_options = {}
stub_flags = {}
foreach row : stand_ins
  lists += {row['id']: files('../def' / row['id'] + '.txt')}
  list_options += {
    row['id']: ['--release-prefix=' + row['release_prefix'], '--last-future-minor=' + row['last_future_minor']],
  }
  stub_flags += {
    row['id']: ['-DSHIM_ENTRY_LIST="@0@.inc"'.format(row['id']), '-DSHIM_MAJOR_VERSION=' + row['version'].split('.')[0]],
  }
endforeach

# What other projects may link, for packaging/. Paths start at libdir.
offered = []
on_default_path = []

subdir(on_windows ? 'pe' : 'elf')
