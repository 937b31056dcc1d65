// The ACL subset comes before the toolkit's ACL, which needs a driver.
#pragma once

#include "../../../cpu/include/acl/acl_base.h"
