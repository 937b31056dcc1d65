// A subset of ACL that runs kernels on the CPU. What is not declared here is not supported.
#pragma once

#include "acl_rt.h"
