# What `cudashim run --build` links where the loader would find no library. Unlike those in static/, these
# archives export their names: a library on the same link line may call them without linking them itself.
format = {'x86_64': 'elf64-x86-64', 'aarch64': 'elf64-littleaarch64'}[host_machine.cpu_family()]
where = {'install': true, 'install_dir': stand_in_dir / 'embedded'}

foreach row : embeddable
  stem = 'cudashim-' + row['name']
  objects = [row['shared'].extract_all_objects(recursive: false)]
  if row['implementation'] == ''
    objects += [binder, finder.extract_all_objects(recursive: false)]
  endif
  static_library(stem, objects: objects, name_prefix: '', kwargs: where)

  exports = []
  foreach line : fs.read(lists[row['id']][0]).strip().split('\n')
    exports += line.startswith('#') ? [] : [line]
  endforeach
  pull = static_library(stem + '-pull', 'pull.c', c_args: [no_lto, '-DSHIM_ANY_EXPORT=' + exports[0]], pic: true)
  custom_target(
    input: pull.extract_objects('pull.c'),
    output: stem + '.o',
    command: [python, '-c', 'import shutil, sys; shutil.copy(*sys.argv[1:])', '@INPUT@', '@OUTPUT@'],
    kwargs: where,
  )
  configure_file(input: 'script.ld.in', output: stem + '.ld', configuration: {'NAME': row['name'], 'FORMAT': format}, kwargs: where)
endforeach
