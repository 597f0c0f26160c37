// Which version of a library a file is, where its name does not tell.
#ifndef SHIM_CUDA_VERSION_H
#define SHIM_CUDA_VERSION_H

#include "finder/loader_order.h"

// The CUDA major versions that the copy may be for, as bits; 0 if nothing tells.
uint32_t shim_cuda_majors_of_copy(struct shim_arena *arena, const struct shim_name *asked,
                                  const struct shim_module *copy, const char *real_path);
// The same by the library's hints. A copy that they give to another CUDA may work all the same.
uint32_t shim_cuda_majors_hinted(struct shim_arena *arena, const struct shim_name *asked,
                                 const struct shim_module *copy, const char *real_path);
// The same for any file with GPU code, by that code.
uint32_t shim_cuda_majors_compiled_with(struct shim_arena *arena, const char *path);
// Those that the modules' dependencies leave possible, as libcufft.so.11 does only 12; 0 if they exclude
// none.
uint32_t shim_cuda_majors_possible(struct shim_arena *arena, const struct shim_modules *modules);
// The one that conda has installed with the module, as a bit; 0 if it is not a part of such an environment.
uint32_t shim_cuda_major_installed_for(struct shim_machine *machine, const struct shim_process *process,
                                       const struct shim_module *module);
// The release in the name of the real file, such as "12.4.127"; "" if there is none.
const char *shim_release_in_name(struct shim_arena *arena, const char *real_path);
// The release that a driver names in its text, or "". This reads much of the file.
const char *shim_release_in_driver(struct shim_arena *arena, const char *path);

// Whether the files are copies of one build: by their build IDs, or by their sizes if one has none.
bool shim_is_same_build(const struct shim_object *a, const struct shim_object *b);
// The module among these that must be of one release with the named library, or NULL.
const struct shim_module *shim_relative_among(struct shim_arena *arena, const struct shim_modules *modules,
                                              const struct shim_name *name);
// Why the copy is not of its relative's release, or NULL if nothing says so.
const char *shim_release_mismatch(struct shim_arena *arena, const struct shim_name *name,
                                  const struct shim_module *copy, const struct shim_module *relative);

#endif
