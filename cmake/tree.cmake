# Where the rest of cudashim is installed.
if(COMMAND _cudashim_tree)
  return()
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.21...4.0)

# RESULT_prefix, RESULT_libdir and RESULT_include of this installed tree, wherever it is now. RESULT_headers has
# our headers with no other package's beside them. RESULT_is_public is false after -Dpublic_nvtx=false, when an
# nvToolsExt in RESULT_libdir is another package's.
function(_cudashim_tree result)
  file(REAL_PATH "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../.." libdir)
  cmake_path(GET libdir PARENT_PATH prefix)
  # Debian's library directory is two levels deep.
  if(prefix MATCHES "/lib$" AND NOT EXISTS "${prefix}/include/nvToolsExt.h")
    cmake_path(GET prefix PARENT_PATH prefix)
  endif()
  set(${result}_prefix "${prefix}" PARENT_SCOPE)
  set(${result}_libdir "${libdir}" PARENT_SCOPE)
  set(include "${prefix}/include")
  set(${result}_is_public TRUE PARENT_SCOPE)
  if(IS_DIRECTORY "${include}/cudashim/private")
    string(APPEND include /cudashim/private)
    set(${result}_is_public FALSE PARENT_SCOPE)
  endif()
  set(${result}_include "${include}" PARENT_SCOPE)
  set(${result}_headers "${include}/cudashim/alone" PARENT_SCOPE)
endfunction()

cmake_policy(POP)
