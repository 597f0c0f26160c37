# Our headers with no other package's beside them, for `cudashim run --build` and inject.cmake.
foreach name, declarations : {
  'cudashim.h': '../../cudashim.h',
  'nvToolsExt.h': nvtx_include / 'nvtx3/nvToolsExt.h',
  'nvToolsExtCuda.h': '../nvtx_cuda.h',
  'nvToolsExtCudaRt.h': '../nvtx_cudart.h',
  'nvToolsExtOpenCL.h': '../nvtx_opencl.h',
  'nvToolsExtSync.h': nvtx_include / 'nvtx3/nvToolsExtSync.h',
}
  custom_target(
    input: declarations,
    output: name,
    command: [python, '-B', files('wrap.py'), '@OUTPUT@', '@INPUT@'],
    install: true,
    install_dir: header_dir / 'cudashim/alone',
  )
endforeach
