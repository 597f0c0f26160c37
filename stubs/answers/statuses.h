// For the functions that put a status into words.
#ifndef ANSWERS_STATUSES_H
#define ANSWERS_STATUSES_H

#include "standin/standin.h"

// A case of a switch on a status, for the lists of CODE(number, name). The includer defines CODE_PREFIX.
#define CODE(number, name)                                                                                   \
    case number:                                                                                             \
        return CODE_PREFIX #name;

#endif
