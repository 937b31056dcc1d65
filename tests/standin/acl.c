/* An ACL library that records its calls and runs no kernel. acl.py describes the files that it reads and writes. */
#define _GNU_SOURCE
#include <acl/acl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loader.h"

enum { INJECTED = 507000, MAX_BLOCKS = 1024, SHOWN_BYTES = 64, FFTS_ADDRESS = 0xFF75000 };
enum { MAX_DEVICES = 64, UNSUPPORTED = 207000, NO_SUCH_KERNEL = 507025, IMAGE_IS_GONE = 107017, CORE_FAULT = 507015 };

typedef struct {
    Program program;
    int device;
    /* How often its device had been reset when it was last copied there. */
    int resets;
} Binary;

typedef struct {
    Binary* binary;
    const Function* function;
} Handle;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct { unsigned char* base; size_t size; } memory[MAX_BLOCKS];
static int initialised;
static int resets[MAX_DEVICES];
/* The buffer that the last kernel printed into, if it did. */
static const void* printed_buffer;
/* The buffer in which the dump library would seek that kernel's asserts, and the table that tells it for the next. */
static const void* assert_buffer;
static _Thread_local const uint64_t* argument_table;
static _Thread_local int device = -1;
static _Thread_local FILE* line;

static FILE* open_beside(const char* suffix, const char* mode) {
    Dl_info library;
    char path[4200];
    dladdr(&lock, &library);
    snprintf(path, sizeof path, "%s.%s", library.dli_fname, suffix);
    return fopen(path, mode);
}

static const char* setting(const char* key, const char* otherwise) {
    static _Thread_local char text[256];
    FILE* file = open_beside(key, "r");
    if (!file) return otherwise;
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    return text;
}

const char* standin_setting(const char* key, const char* otherwise) { return setting(key, otherwise); }

static int chip_starts_with(const char* start) { return !strncmp(setting("soc", "Ascend910B1"), start, strlen(start)); }

/* A2 and A3. A bare Ascend910B is of the first generation. */
static int has_ffts(void) {
    int is_a2 = chip_starts_with("Ascend910B") && strcmp(setting("soc", "Ascend910B1"), "Ascend910B");
    return is_a2 || chip_starts_with("Ascend910_93");
}

static int has_split_cores(void) { return has_ffts() || chip_starts_with("Ascend950") || chip_starts_with("Ascend350"); }

static aclError scripted(const char* name) {
    return strcmp(setting("fail", ""), name) ? ACL_SUCCESS : atoi(setting("code", "507000"));
}

/* Take the lock and start a call's log line. Returns the scripted failure, if any. */
static aclError begin(const char* call, const char* fields, ...) {
    va_list values;
    pthread_mutex_lock(&lock);
    line = open_beside("log", "a");
    fprintf(line, "{\"call\": \"%s\", \"device\": %d%s", call, device, *fields ? ", " : "");
    va_start(values, fields);
    vfprintf(line, fields, values);
    va_end(values);
    return scripted(call);
}

static aclError end(aclError status) {
    fprintf(line, ", \"status\": %d}\n", status);
    fclose(line);
    pthread_mutex_unlock(&lock);
    return status;
}

static aclError require(aclError status, int valid) { return status ? status : valid ? 0 : ACL_ERROR_INVALID_PARAM; }
static aclError on_device(aclError status) { return status ? status : device < 0 ? ACL_ERROR_RT_CONTEXT_NULL : 0; }

static void log_bytes(const char* key, const void* data, size_t size) {
    fprintf(line, ", \"%s\": \"", key);
    for (size_t i = 0; i < size; i++) fprintf(line, "%02x", ((const unsigned char*)data)[i]);
    fputc('"', line);
}

/* The bytes from an address to the end of its allocation; 0 if it is not device memory. */
static size_t room_at(const void* address) {
    for (int i = 0; i < MAX_BLOCKS; i++) {
        size_t offset = (uintptr_t)address - (uintptr_t)memory[i].base;
        if (memory[i].base && offset < memory[i].size) return memory[i].size - offset;
    }
    return 0;
}

static int slot_of(const void* base) {
    for (int i = 0; i < MAX_BLOCKS; i++)
        if (memory[i].base == base) return i;
    return -1;
}

/* For libacl_op_compiler.so. The value is logged in hex. */
aclError standin_record_option(const char* option, const char* value) {
    aclError status = begin("aclSetCompileopt", "\"option\": \"%s\"", option);
    log_bytes("value", value, strlen(value));
    return end(status ? status : scripted(option));
}

/* For libascend_dump.so. */
void standin_print_dump(const void* buffer, size_t size, const char* kernel) {
    aclError status = begin("AdumpPrintWorkSpace", "\"size\": %zu, \"kernel\": \"%s\"", size, kernel);
    status = require(status, size <= room_at(buffer));
    if (!status && buffer == printed_buffer) dprintf(1, "%s printed\n", kernel);
    end(status);
}

/* Also for libascend_dump.so. The table's first word must repeat its serial number. */
aclError standin_attach_table(const uint64_t* table, uint32_t serial) {
    aclError status = require(begin("rtSetExceptionExtInfo", ""), table[0] == serial);
    if (!status) argument_table = table;
    return end(status);
}

aclError aclInit(const char* config) {
    aclError status = begin(__func__, "\"config\": %d", config != NULL);
    return end(status ? status : initialised++ ? ACL_ERROR_REPEAT_INITIALIZE : 0);
}

aclError aclFinalize(void) {
    aclError status = begin(__func__, "");
    if (!status) initialised = 0;
    return end(status);
}

const char* aclGetRecentErrMsg(void) { return "the recording library refused the call"; }

const char* aclrtGetSocName(void) {
    static _Thread_local char name[256];
    strcpy(name, setting("soc", "Ascend910B1"));
    return end(begin(__func__, "")) ? NULL : name;
}

aclError aclrtGetDeviceCount(uint32_t* count) {
    *count = atoi(setting("devices", "1"));
    return end(begin(__func__, ""));
}

aclError aclrtGetDevice(int32_t* current) {
    *current = device;
    return end(on_device(begin(__func__, "")));
}

aclError aclrtSetDevice(int32_t id) {
    int count = atoi(setting("devices", "1"));
    aclError status = require(begin(__func__, "\"id\": %d", id), id >= 0 && id < count && id < MAX_DEVICES);
    if (!status) device = id;
    return end(status);
}

aclError aclrtResetDevice(int32_t id) {
    aclError status = begin(__func__, "\"id\": %d", id);
    if (!status && id >= 0 && id < MAX_DEVICES) resets[id]++;
    if (!status && id == device) device = -1;
    return end(status);
}

aclError aclrtCreateStream(aclrtStream* stream) {
    *stream = &lock;
    return end(on_device(begin(__func__, "")));
}

/* A scripted failure stands for a failed assert, whose text the dump library's printer leaves out. */
aclError aclrtSynchronizeStream(aclrtStream stream) {
    aclError status = begin(__func__, "\"stream\": %zu", (size_t)stream);
    if (status && assert_buffer && assert_buffer == printed_buffer) dprintf(1, "assertion failed\n");
    return end(status);
}

aclError aclrtDestroyStream(aclrtStream stream) { return end(begin(__func__, "\"stream\": %zu", (size_t)stream)); }

aclError aclrtMalloc(void** address, size_t size, aclrtMemMallocPolicy policy) {
    aclError status = on_device(begin(__func__, "\"size\": %zu, \"policy\": %d", size, policy));
    int slot = slot_of(NULL);
    if ((status = require(status, size && slot >= 0))) return end(status);
    if (posix_memalign(address, 512, size)) return end(INJECTED);
    memory[slot].base = memset(*address, 0xCD, size); /* device memory does not start as zeros */
    memory[slot].size = size;
    fprintf(line, ", \"address\": %zu", (size_t)*address);
    return end(0);
}

aclError aclrtFree(void* address) {
    aclError status = begin(__func__, "\"address\": %zu", (size_t)address);
    int slot = slot_of(address);
    if ((status = require(status, address && slot >= 0))) return end(status);
    free(address);
    memory[slot].base = NULL;
    return end(0);
}

aclError aclrtMemcpy(void* target, size_t room, const void* source, size_t size, aclrtMemcpyKind kind) {
    aclError status = begin(__func__, "\"size\": %zu, \"kind\": %d", size, kind);
    int inward = kind == ACL_MEMCPY_HOST_TO_DEVICE, known = inward || kind == ACL_MEMCPY_DEVICE_TO_HOST;
    status = require(status, known && size <= room && size <= room_at(inward ? target : source));
    if (!status) memcpy(target, source, size);
    return end(status);
}

aclError aclrtMemset(void* target, size_t room, int32_t value, size_t size) {
    aclError status = begin(__func__, "\"size\": %zu, \"value\": %d", size, value);
    if (!(status = require(status, size <= room && size <= room_at(target)))) memset(target, value, size);
    return end(status);
}

aclError aclrtGetHardwareSyncAddr(void** address) {
    *address = (void*)FFTS_ADDRESS;
    aclError status = on_device(begin(__func__, ""));
    return end(status ? status : has_ffts() ? 0 : UNSUPPORTED);
}

aclError aclrtBinaryLoadFromData(const void* data, size_t size, const aclrtBinaryLoadOptions* options,
                                 aclrtBinHandle* binary) {
    aclError status = on_device(begin(__func__, "\"size\": %zu", size));
    log_bytes("head", data, size < SHOWN_BYTES ? size : SHOWN_BYTES);
    uint32_t magic = 0;
    for (size_t i = 0; options && i < options->numOpt; i++)
        if (options->options[i].type == ACL_RT_BINARY_LOAD_OPT_MAGIC) magic = options->options[i].value.magic;
    fprintf(line, ", \"magic\": %u", magic);
    if (status) return end(status);

    Binary* loaded = calloc(1, sizeof *loaded);
    int release = atoi(setting("release", "901"));
    const char* refusal = load_program(&loaded->program, data, size, magic, release, has_split_cores());
    if (refusal) {
        fprintf(line, ", \"refusal\": \"%s\"", refusal);
        return end(ACL_ERROR_INVALID_PARAM);
    }
    loaded->device = device;
    *binary = loaded;
    return end(0);
}

aclError aclrtBinaryUnLoad(aclrtBinHandle binary) { return end(require(begin(__func__, ""), binary != NULL)); }

/* A lookup also copies the image back to a device that has been reset. */
aclError aclrtBinaryGetFunction(aclrtBinHandle binary, const char* name, aclrtFuncHandle* function) {
    Binary* loaded = binary;
    aclError status = require(begin(__func__, "\"name\": \"%s\"", name), loaded && loaded->device == device);
    if (status) return end(status);
    const Function* found = function_named(&loaded->program, name);
    if (!found) return end(NO_SUCH_KERNEL);
    loaded->resets = resets[device];
    Handle* handle = malloc(sizeof *handle);
    *handle = (Handle){loaded, found};
    *function = handle;
    return end(0);
}

/* Logs the kind of task that the device gets, and its cube and vector cores per block. */
static void log_task(const Function* function) {
    if (!has_split_cores()) {
        fprintf(line, ", \"task\": \"aicore\"");
        return;
    }
    const char* task = function->is_mixed ? "mix" : function->on_cube ? "cube" : "vector";
    int vector_cores = function->on_cube && function->on_vector ? function->vector_cores : function->on_vector;
    fprintf(line, ", \"task\": \"%s %d:%d\"", task, function->on_cube, vector_cores);
}

/* Stands for what a kernel prints: through the runtime, or into the buffer that is its last argument. */
static void print(const Handle* handle, const char* arguments, size_t size) {
    const Program* program = &handle->binary->program;
    printed_buffer = NULL;
    if (program->asks_to_print) {
        dprintf(1, "%s printed\n", handle->function->name);
    } else if (program->prints_to_buffer && size >= sizeof printed_buffer) {
        memcpy(&printed_buffer, arguments + size - sizeof printed_buffer, sizeof printed_buffer);
    }
}

/* Uses up the thread's table, and returns the argument that it marks as a buffer of the right size. */
static const void* marked_buffer(const char* arguments, size_t size) {
    const uint64_t* table = argument_table;
    argument_table = NULL;
    for (size_t i = 0; table && i < table[1] && 8 * i + 8 <= size; i++) {
        const void* buffer;
        memcpy(&buffer, arguments + 8 * i, sizeof buffer);
        if (table[2 + i] >> 56 == 4) return (uint32_t)table[2 + i] == room_at(buffer) ? buffer : NULL;
    }
    return NULL;
}

aclError aclrtLaunchKernelWithHostArgs(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream,
                                       aclrtLaunchKernelCfg* config, void* arguments, size_t size,
                                       aclrtPlaceHolderInfo* places, size_t place_count) {
    const Handle* handle = function;
    aclError status = begin(__func__, "\"name\": \"%s\", \"blocks\": %u, \"stream\": %zu, \"config\": %d",
                            handle ? handle->function->name : "", blocks, (size_t)stream, config != NULL);
    status = require(on_device(status), handle && blocks && arguments && size && (places || !place_count));
    if (status) return end(status);
    if (handle->binary->resets != resets[device]) return end(IMAGE_IS_GONE);
    const Program* program = &handle->binary->program;
    if (program->needs_buffer && !program->prints_to_buffer) return end(CORE_FAULT);
    assert_buffer = marked_buffer(arguments, size);
    log_task(handle->function);
    print(handle, arguments, size);
    log_bytes("arguments", arguments, size);
    for (size_t offset = 0; offset + 8 <= size; offset += 8) {
        unsigned char* pointer;
        char key[32];
        memcpy(&pointer, (char*)arguments + offset, 8);
        size_t room = room_at(pointer);
        snprintf(key, sizeof key, "at_%zu", offset);
        if (room) log_bytes(key, pointer, room < SHOWN_BYTES ? room : SHOWN_BYTES);
        if (atol(setting("increment", "-1")) == (long)offset)
            while (room--) pointer[room]++;
    }
    return end(0);
}
