// An engine whose machine is the scratch directory: an empty environment, no kernel module, no loader cache,
// "system" as the default directory, a toolkit that CUDA_HOME names, and our stand-ins in "stand-ins".
#ifndef TESTS_PAPER_MACHINE_H
#define TESTS_PAPER_MACHINE_H

#include "engine/solve.h"
#include "tiny_elf.h"

#define TOOLKIT "toolkit/lib64/"

// No real toolkit has these versions.
#define CUDART "libcudart.so.27"
#define CUBLAS "libcublas.so.27"
#define CUBLAS_LT "libcublasLt.so.27"
#define CUDNN "libcudnn.so.27"
#define CUDNN_OPS "libcudnn_ops.so.27"
#define NEXT_CUDART "libcudart.so.28"
// These have stand-ins, or are known by their symbols.
#define DRIVER "libcuda.so.1"
#define CUSPARSE "libcusparse.so.12"
#define NVTX "libnvToolsExt.so.1"
#define NCCL "libnccl.so.2"

// A driver that imports nothing is a stub.
#define REAL_DRIVER(...) LIBRARY(__VA_ARGS__, .imports = "ioctl")
#define STAND_IN(...) LIBRARY("stand-ins/" __VA_ARGS__, .is_stand_in = true)

extern struct workload workload;

void set_up_paper_machine(void);
#define ENGINE_SUITE(name) TestSuite(name, .init = set_up_paper_machine, .fini = remove_scratch_directory)

// To a directory or file in the scratch directory.
void set_variable(const char *name, const char *path);
// Adds a process to the workload's one process group. It does not open the driver.
struct process *process_of(const char *program);
void add_module(struct process *process, const char *path, const char *package);
void add_plug_in(struct process *process, const char *path);
void add_link(struct plan *plan, struct link link);

// An engine reads each file once, so each of these starts a new one.
struct engine *new_engine(void);
struct prediction *examined(const struct process *process);
struct prediction *examined_with(const struct process *process, struct conditions conditions);
struct solution solved(void);

#endif
