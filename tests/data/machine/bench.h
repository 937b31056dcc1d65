// Runs intrinsics on an image of UB, which a test fills beforehand and looks at afterwards.
#pragma once

#include "scons_ascend/machine/intrinsics.h"

constexpr uint16_t image_blocks = 1024;

// A UB address, which is a small number on the device.
struct Address {
    uint64_t offset;

    template <class T>
    T* as() const {
        return reinterpret_cast<T*>(offset);
    }
};

// The image has four quarters.
constexpr Address dst = {0}, src0 = {8192}, src1 = {16384}, spare = {24576};

// `which` picks a case of the generated source. `numbers` are the test's to choose.
void run_case(uint32_t which, uint8_t* global, int64_t* numbers);

inline void run_on_image(uint32_t which, uint8_t* image, uint8_t* global, int64_t* numbers) {
    copy_gm_to_ubuf(dst.as<void>(), image, 0, 1, image_blocks, 0, 0);
    pipe_barrier(PIPE_ALL);
    run_case(which, global, numbers);
    pipe_barrier(PIPE_ALL);
    set_atomic_none();
    copy_ubuf_to_gm(image, dst.as<void>(), 0, 1, image_blocks, 0, 0);
}
