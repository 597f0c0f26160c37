// Why a machine that has a GPU does not offer it. Each returns whether it has found the reason.
#ifndef REPORT_MACHINE_STATE_H
#define REPORT_MACHINE_STATE_H

#include "engine/probe.h"
#include "report/checks.h"

#define CONTROL_DEVICE "/dev/nvidiactl"

bool check_container(const struct examination *examination);
// The driver is NULL if there is no fit one.
bool check_machine_state(const struct examination *examination, const struct shim_candidate *driver,
                         const struct probe *probe);

#endif
