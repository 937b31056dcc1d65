// On the CPU, a kernel's global printf is the C library's.
#pragma once

#include <stdio.h>
