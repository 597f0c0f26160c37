// The layout of the GPU code that nvcc puts into a file: containers, one for each source file, of entries,
// each of which is machine code or PTX for one GPU. An entry's header is plain even if the rest is
// compressed.
#ifndef SHIM_FATBIN_H
#define SHIM_FATBIN_H

#include <stdint.h>

#define FATBIN_SECTION ".nv_fatbin"
#define FATBIN_PE_SECTION ".nv_fatb"
// With -rdc, each source file's code as it was before nvcc linked it.
#define RELOCATABLE_SECTION "__nv_relfatbin"
#define RELOCATABLE_PE_SECTION "__nv_rel"
#define FATBIN_MAGIC 0xba55ed50U

enum {
    FATBIN_PTX = 1,
    FATBIN_MACHINE_CODE = 2,
    FATBIN_LINK_TIME_CODE = 8
};

// CUDA 12.8 brought in the new format for the newest GPUs alone, and 13 uses it for all.
enum {
    NEW_MACHINE_CODE_FORMAT = 8,
    FIRST_GPU_WITH_NEW_FORMAT = 100,
    FIRST_PTX_OF_CUDA_13 = 9
};

enum {
    FATBIN_ZSTD = 0x8000,
    FATBIN_FOR_ONE_GPU = 0x100000,   // as in sm_90a
    FATBIN_FOR_ONE_FAMILY = 0x200000 // as in sm_100f
};

struct fatbin_container {
    uint32_t magic;
    uint16_t format, header_size;
    uint64_t size;
};

struct fatbin_entry {
    uint16_t kind, format;
    uint32_t header_size;
    uint64_t size;
    uint32_t compressed_size, options;
    uint16_t minor, major; // of the PTX, or of the machine code's format
    uint32_t architecture;
    uint32_t name[2];
    uint64_t flags, unused;
    uint64_t plain_size; // 0 if it is not compressed
};

#endif
