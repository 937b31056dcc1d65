#pragma once

#include "scons_ascend/operator/definition.h"
#include "scons_ascend/operator/standard.h"
