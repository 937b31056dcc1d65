/* The toolkit's other libraries. libraries.py builds this file once for each of the macros. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#if defined(DRIVER)
int standin_driver(void) { return 0; }

#elif defined(RUNTIME) || defined(SIMULATOR)
int standin_driver(void);
static char anchor;

/* What a <<<>>> launch does: it says which library it reached. */
int standin_runtime_launch(const char* kernel) {
    Dl_info library;
    dladdr(&anchor, &library);
    printf("%s launches %s\n", strrchr(library.dli_fname, '/') + 1, kernel);
#ifdef RUNTIME
    standin_driver();
#endif
    return 1;
}

#elif defined(STARTUP)
/* Only the device compiler adds this to a link. */
int standin_runtime_launch(const char* kernel);
__attribute__((visibility("hidden"))) int standin_launch(const char* kernel) { return standin_runtime_launch(kernel); }

#elif defined(DUMP)
void standin_print_dump(const void* buffer, size_t size, const char* kernel);
int standin_attach_table(const uint64_t* table, uint32_t serial);

/* The ACL library beside this one keeps the log. */
static void* acl_function(const char* name) {
    Dl_info own;
    char path[4200];
    dladdr(__func__, &own);
    int folder_length = strrchr(own.dli_fname, '/') - own.dli_fname;
    snprintf(path, sizeof path, "%.*s/libascendcl.so", folder_length, own.dli_fname);
    return dlsym(dlopen(path, RTLD_LAZY), name);
}

/* Adx::AdumpPrintWorkSpace, with its parameter that says whether to wait for the stream. */
void _ZN3Adx19AdumpPrintWorkSpaceEPKvmPvPKcb(const void* buffer, size_t size, void* stream, const char* kernel,
                                             _Bool waits) {
    __typeof__(standin_print_dump)* print = acl_function("standin_print_dump");
    print(buffer, size, kernel);
}

/* The words come from a ring, so they may hold an earlier table. */
void* AdumpGetSizeInfoAddr(uint32_t count, uint32_t* serial) {
    static _Thread_local uint64_t words[1000];
    static _Thread_local uint32_t last_serial = 0x2000;
    if (count > sizeof words / sizeof *words) return NULL;
    *serial = ++last_serial;
    return memset(words, 4, sizeof words);
}

/* The toolkit has this in libruntime.so, which its dump library links. */
typedef struct { const uint64_t* words; uint32_t serial; } ArgumentTable;
int rtSetExceptionExtInfo(const ArgumentTable* table) {
    __typeof__(standin_attach_table)* attach = acl_function("standin_attach_table");
    return attach(table->words, table->serial);
}

#elif defined(OP_COMPILER)
#include <acl/acl_op_compiler.h>
#define NAME(name) #name,

aclError standin_record_option(const char* option, const char* value);
const char* standin_setting(const char* key, const char* otherwise);

aclError aclSetCompileopt(aclCompileOpt option, const char* value) {
    static const char* const names[] = {STANDIN_COMPILE_OPTIONS(NAME)};
    return standin_record_option(names[option], value);
}

size_t aclGetCompileoptSize(aclCompileOpt option) {
    size_t length = option == ACL_OP_JIT_COMPILE ? strlen(standin_setting("jit_compile", "")) : 0;
    return length ? length + 1 : 0;
}

aclError aclGetCompileopt(aclCompileOpt option, char* value, size_t size) {
    size_t needed = aclGetCompileoptSize(option);
    if (!needed || size < needed) return ACL_ERROR_INVALID_PARAM;
    strcpy(value, standin_setting("jit_compile", ""));
    return ACL_SUCCESS;
}
#endif
