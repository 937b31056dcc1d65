#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "acl/acl.h"
#include "aclrtlaunch_add.h"

namespace {

using Array = pybind11::array_t<float, pybind11::array::c_style | pybind11::array::forcecast>;
using DeviceMemory = std::unique_ptr<void, aclError (*)(void*)>;
constexpr size_t TILE = 256;

void check(long status, const char* what) {
    if (status != 0) throw std::runtime_error(std::string(what) + " failed with " + std::to_string(status));
}

DeviceMemory allocate(size_t bytes) {
    void* memory = nullptr;
    check(aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST), "aclrtMalloc");
    return {memory, aclrtFree};
}

Array add(const Array& x, const Array& y) {
    if (x.size() != y.size() || x.size() == 0) throw std::invalid_argument("x and y need one size, and not 0");
    const size_t blocks = (x.size() + TILE - 1) / TILE;
    const size_t padded = blocks * TILE * sizeof(float);
    check(aclrtSetDevice(0), "aclrtSetDevice");
    DeviceMemory a = allocate(padded), b = allocate(padded), c = allocate(padded);
    check(aclrtMemcpy(a.get(), padded, x.data(), x.nbytes(), ACL_MEMCPY_HOST_TO_DEVICE), "aclrtMemcpy");
    check(aclrtMemcpy(b.get(), padded, y.data(), y.nbytes(), ACL_MEMCPY_HOST_TO_DEVICE), "aclrtMemcpy");

    check(ACLRT_LAUNCH_KERNEL(add)(blocks, nullptr, a.get(), b.get(), c.get()), "the launch");
    check(aclrtSynchronizeStream(nullptr), "the kernel");

    Array z(x.size());
    check(aclrtMemcpy(z.mutable_data(), z.nbytes(), c.get(), z.nbytes(), ACL_MEMCPY_DEVICE_TO_HOST), "aclrtMemcpy");
    return z;
}

}  // namespace

PYBIND11_MODULE(_ops, module) {
    aclInit(nullptr);  // Another library may have done this already, so its result does not matter.
    module.def("add", &add, "Add two float32 vectors.");
}
