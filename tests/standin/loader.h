/* How the ACL library of each release reads a device image. It shares no code with the product's own model of that. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* A release is its major number times 100, plus its minor number. */
enum { CANN_8_5 = 805, CANN_9_0 = 900, CANN_9_1 = 901 };

typedef struct {
    char* name;
    /* Whether there is code for each core. A chip with one kind of core counts that as the cube. */
    int on_cube, on_vector;
    int is_mixed;
    /* The vector cores per block of a function that has both halves. */
    int vector_cores;
} Function;

typedef struct {
    Function* functions;
    int count;
    /* The image asks the runtime to print for it. */
    int asks_to_print;
    /* Its code prepares a buffer that is passed to it, and prints there. */
    int prints_to_buffer;
    /* Its code writes to such a buffer, whether or not it has prepared one. */
    int needs_buffer;
} Program;

/* Returns NULL, or why the image is refused. */
const char* load_program(Program* program, const void* image, size_t size, uint32_t magic, int release,
                         int has_split_cores);
Function* function_named(const Program* program, const char* name);
