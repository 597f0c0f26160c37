public_headers = include_directories('.')

install_headers(
  'cudashim.h',
  'nvToolsExt.h',
  'nvToolsExtCuda.h',
  'nvToolsExtCudaRt.h',
  'nvToolsExtOpenCL.h',
  'nvToolsExtSync.h',
  'cudashim/has_include.h',
  'cudashim/nvtx_cuda.h',
  'cudashim/nvtx_cudart.h',
  'cudashim/nvtx_opencl.h',
  'cudashim/optional_nvtx.h',
  'cudashim/types/CL/cl.h',
  'cudashim/types/cuda.h',
  'cudashim/types/driver_types.h',
  preserve_path: true,
  subdir: is_nvtx_public ? '' : 'cudashim/private',
)
if not is_nvtx_public
  install_headers('cudashim.h')
endif

subdir('cudashim/alone')
subdir('cudashim/nvtx3')
