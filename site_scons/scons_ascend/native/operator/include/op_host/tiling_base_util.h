#pragma once

#include "scons_ascend/operator/helpers.h"
