// The names under which host code registers its tiling structs. The toolkit cannot list them, so the link sends each
// registration through here. The option emu_operator_link names the same symbol.
#pragma once

#include <map>
#include <string>

#include "register/tilingdata_base.h"

#define SCONS_ASCEND_REGISTER_SYMBOL \
    "_ZN8optiling23CTilingDataClassFactory18RegisterTilingDataEPKcPFSt10shared_ptrINS_9TilingDefEEvE"

namespace scons_ascend {

static std::map<std::string, optiling::TilingDataConstructor>& registered_structs() {
    static std::map<std::string, optiling::TilingDataConstructor> structs;
    return structs;
}

using StructRegistration = void(optiling::CTilingDataClassFactory*, const char*, optiling::TilingDataConstructor);
StructRegistration register_with_toolkit asm("__real_" SCONS_ASCEND_REGISTER_SYMBOL);
[[gnu::visibility("hidden")]] StructRegistration note_and_register asm("__wrap_" SCONS_ASCEND_REGISTER_SYMBOL);

void note_and_register(optiling::CTilingDataClassFactory* factory, const char* name,
                       optiling::TilingDataConstructor make) {
    registered_structs().emplace(name, make);
    register_with_toolkit(factory, name, make);
}

}  // namespace scons_ascend
