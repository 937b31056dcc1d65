// libregister.so: the list of the loaded libraries of operators, and the functions through which tools ask them.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "standin_registry.h"

struct tiling_source {
    const char* (*describe)(const char* name);
    struct tiling_source* next;
};

static struct tiling_source* tiling_sources;
static const char* (*describe_definitions)(void);

int standin_add_definitions(const char* (*describe)(void)) {
    describe_definitions = describe;
    return 0;
}

int standin_add_tiling_structs(const char* (*describe)(const char*)) {
    struct tiling_source* source = malloc(sizeof *source);
    source->describe = describe;
    source->next = tiling_sources;
    tiling_sources = source;
    return 0;
}

// For op_build, which loads one library. It returns null if that has no definitions.
const char* standin_loaded_definitions(void) { return describe_definitions ? describe_definitions() : NULL; }

// Like the vendor's, it reports success for a library that does not load.
int TbeLoadSoAndSaveToRegistry(const char* path) {
    dlopen(path, RTLD_NOW);
    return 0;
}

// It returns 1 for success, and 0 for an unknown name or a buffer that is too small.
int AscendCPyInterfaceGetTilingDefInfo(const char* name, char* buffer, size_t buffer_size) {
    for (struct tiling_source* source = tiling_sources; source; source = source->next) {
        const char* layout = source->describe(name);
        if (!layout) continue;
        if (strlen(layout) >= buffer_size) return 0;
        strcpy(buffer, layout);
        return 1;
    }
    return 0;
}
