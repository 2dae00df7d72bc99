/* What the files of the FMI 2.0 front share. */
#pragma once

#include "core/instance.h"
#include "fmi2Functions.h"

FILE *open_resource_at(const char *uri);
