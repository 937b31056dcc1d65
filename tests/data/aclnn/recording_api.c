// Stands for a generated API and for libnnopbase. It prints what it gets, computes y = x + step, and counts in state.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int32_t aclnnStatus;
typedef struct {
    int64_t dims[2], strides[2];
    int dtype, format;
    int32_t* data;
} aclTensor;
typedef struct {
    int64_t values[2];
} aclIntArray;
typedef struct {
    const aclTensor *x, *state, *y;
    int64_t step;
} aclOpExecutor;

#include "aclnn_shift.h"

aclTensor* aclCreateTensor(const int64_t* dims, uint64_t rank, int dtype, const int64_t* strides, int64_t offset,
                           int format, const int64_t* storage_dims, uint64_t storage_rank, void* data) {
    if (offset != 0 || rank != storage_rank || memcmp(dims, storage_dims, rank * sizeof *dims)) return NULL;
    aclTensor* tensor = malloc(sizeof *tensor);
    *tensor = (aclTensor){.dtype = dtype, .format = format, .data = data};
    memcpy(tensor->dims, dims, rank * sizeof *dims);
    memcpy(tensor->strides, strides, rank * sizeof *strides);
    return tensor;
}

aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count) {
    return memcpy(malloc(sizeof(aclIntArray)), values, count * sizeof *values);
}

static aclnnStatus destroy(void* object) {
    dprintf(1, "destroy\n");
    free(object);
    return 0;
}
aclnnStatus aclDestroyTensor(aclTensor* tensor) { return destroy(tensor); }
aclnnStatus aclDestroyIntArray(aclIntArray* array) { return destroy(array); }

aclnnStatus aclnnShiftGetWorkspaceSize(const aclTensor* x, const aclTensor* bias, const aclIntArray* sizes,
                                       aclTensor* state, int64_t step, double ratio, char* mode, bool exact,
                                       const aclIntArray* axes, const aclTensor* y, uint64_t* workspace_size,
                                       aclOpExecutor** executor) {
    static aclOpExecutor planned;
    if (step == 0) return 561002;
    dprintf(1, "x: dtype %d, format %d, dims %ld %ld, strides %ld %ld\n", x->dtype, x->format, x->dims[0], x->dims[1],
            x->strides[0], x->strides[1]);
    dprintf(1, "bias: %s\n", bias ? "given" : "null");
    dprintf(1, "sizes: %ld %ld\n", sizes->values[0], sizes->values[1]);
    dprintf(1, "step %ld, ratio %g, mode %s, exact %d\n", step, ratio, mode, exact);
    dprintf(1, "axes: %ld %ld\n", axes->values[0], axes->values[1]);
    planned = (aclOpExecutor){x, state, y, step};
    *executor = &planned;
    *workspace_size = 64;
    return 0;
}

aclnnStatus aclnnShift(void* workspace, uint64_t workspace_size, aclOpExecutor* call, void* stream) {
    if (!workspace || !stream) return 161001;
    dprintf(1, "launch with a workspace of %lu\n", workspace_size);
    for (int64_t index = 0; index < call->x->dims[0] * call->x->dims[1]; ++index) {
        call->y->data[index] = call->x->data[index] + call->step;
    }
    call->state->data[0] += 1;
    return 0;
}
