criterion = dependency('criterion', required: get_option('tests'), disabler: true)

test(
  'unit',
  executable(
    'unit',
    'paper_machine.c',
    'scratch.c',
    'summaries.c',
    'test_arena.c',
    'test_command_line.c',
    'test_diagnose.c',
    'test_driver.c',
    'test_elf.c',
    'test_facts.c',
    'test_libraries.c',
    'test_loader_cache.c',
    'test_loader_order.c',
    'test_map.c',
    'test_out_of_memory.c',
    'test_packages.c',
    'test_paths.c',
    'test_predict.c',
    'test_predict_bundles.c',
    'test_solve.c',
    'test_solve_stand_ins.c',
    'test_text.c',
    'test_verify.c',
    'tiny_elf.c',
    dependencies: [criterion, engine_dep],
    link_args: [
      # Nothing refers to the sections in which Criterion finds its tests.
      '-Wl,--no-gc-sections',
      # For test_out_of_memory.c.
      '-Wl,--wrap=malloc',
    ],
    build_by_default: get_option('tests').enabled(),
  ),
  verbose: true,
)
