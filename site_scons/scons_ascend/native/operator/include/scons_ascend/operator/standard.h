// What every header of the host API brings in. Operators rely on these standard headers without including them.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "contexts.h"
#include "registry.h"
#include "securec.h"
