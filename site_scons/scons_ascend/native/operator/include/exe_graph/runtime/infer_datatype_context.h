#pragma once

#include "scons_ascend/operator/standard.h"
