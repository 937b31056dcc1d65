// GlobalTensor, LocalTensor and LocalMemAllocator.
#pragma once

#include <type_traits>

#include "keywords.h"
#include "memory.h"

namespace AscendC {
template <typename T>
class LocalTensor;
}

namespace scons_ascend {

template <class T, class... Choices>
constexpr bool is_one_of = (std::is_same_v<T, Choices> || ...);

// Such as `a + b`, until it is assigned to a tensor.
template <class T>
struct Expression {
    using Tensor = AscendC::LocalTensor<T>;

    void (*operation)(const Tensor& dst, const Tensor& src0, const Tensor& src1, const int32_t& count);
    const Tensor& src0;
    const Tensor& src1;
};

enum class ScalarUse { read, write, reference };

inline void* use_bytes(const char* api, void* address, size_t size, ScalarUse use) {
    if (use == ScalarUse::read) return const_cast<void*>(machine::scalar_read(api, address, size));
    if (use == ScalarUse::write) return machine::scalar_write(api, address, size);
    return machine::scalar_reference(api, address, size);
}

// These return the host's address of an element that the scalar unit is about to use.
SCONS_ASCEND_OUTLINE inline void* use_element(const char* api, const GlobalSpan& span, size_t size, ScalarUse use) {
    ApiCall call(api);
    return use_bytes(api, span.operand(call, "the tensor"), size, use);
}

SCONS_ASCEND_OUTLINE inline void* use_element(const char* api, const LocalSpan& span, size_t size, size_t alignment,
                                              ScalarUse use) {
    ApiCall call(api);
    void* address = span.operand(call, "the tensor", Memory::UB);
    const uint64_t offset = span.start + span.offset;
    if (offset % alignment) {
        fail(api, "the tensor is at UB address %lu, which is not a multiple of %zu", offset, alignment);
    }
    return use_bytes(api, address, size, use);
}

}  // namespace scons_ascend

namespace AscendC {

template <typename T>
class GlobalTensor {
public:
    using PrimType = T;

    GlobalTensor() {}

    void SetGlobalBuffer(__gm__ T* buffer) { span_ = {reinterpret_cast<uintptr_t>(buffer)}; }
    void SetGlobalBuffer(__gm__ T* buffer, uint64_t bufferSize) {
        span_ = {reinterpret_cast<uintptr_t>(buffer), bufferSize * sizeof(T)};
    }

    uint64_t GetSize() const { return span_.size == span_.unsized ? 0 : span_.size / sizeof(T); }
    const __gm__ T* GetPhyAddr() const { return GetPhyAddr(0); }
    __gm__ T* GetPhyAddr(uint64_t offset) const {
        return reinterpret_cast<T*>(span_.origin + span_.offset + offset * sizeof(T));
    }

    T GetValue(uint64_t offset) const {
        std::remove_cv_t<T> value;
        __builtin_memcpy(&value, element("GetValue", offset, Use::read), sizeof value);
        return value;
    }
    void SetValue(uint64_t offset, T value) {
        __builtin_memcpy(element("SetValue", offset, Use::write), &value, sizeof value);
    }
    __gm__ T& operator()(uint64_t offset) const {
        return *static_cast<T*>(element("operator()", offset, Use::reference));
    }

    GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor rest = *this;
        rest.span_.offset += offset * sizeof(T);
        return rest;
    }

    template <typename U>
    GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> other;
        other.span_ = span_;
        return other;
    }

    scons_ascend::GlobalSpan span_;

private:
    using Use = scons_ascend::ScalarUse;

    void* element(const char* api, uint64_t offset, Use use) const {
        return scons_ascend::use_element(api, (*this)[offset].span_, sizeof(T), use);
    }
};

template <typename T>
class LocalTensor {
public:
    using PrimType = T;

    LocalTensor() {}
    explicit LocalTensor(const scons_ascend::LocalSpan& span, uint64_t bytes) : span_(span), bytes_(uint32_t(bytes)) {}

    LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize) {
        scons_ascend::check_fits("LocalTensor", scons_ascend::memory_at(pos), addr, tileSize * sizeof(T));
        if (addr % scons_ascend::block_bytes) {
            scons_ascend::fail("LocalTensor", "address %u is not a multiple of 32", addr);
        }
        bytes_ = uint32_t(tileSize * sizeof(T));
        // The hardware moves whole blocks, and no other tensor can begin in the last one.
        span_ = {pos, addr, uint32_t(scons_ascend::round_up(bytes_, scons_ascend::block_bytes))};
    }

    int32_t GetPosition() const { return static_cast<int32_t>(span_.position); }
    uint32_t GetSize() const { return bytes_ / sizeof(T); }
    void SetSize(uint32_t size) {
        span_.check_holds("SetSize", "the tensor", size * sizeof(T));
        bytes_ = uint32_t(size * sizeof(T));
    }

    // The low 32 bits are the address on the device. The others let a kernel use it as a pointer here too.
    uint64_t GetPhyAddr(uint32_t offset = 0) const {
        const scons_ascend::Memory memory = span_.checked_memory("GetPhyAddr", "the tensor");
        const uint8_t* first = scons_ascend::machine::local_pointer(memory, 0);
        return reinterpret_cast<uintptr_t>(first) + span_.start + span_.offset + offset * sizeof(T);
    }

    T GetValue(uint32_t index) const { return is_reachable() ? element("GetValue", index, Use::read) : T(0); }
    template <typename S>
    void SetValue(uint32_t index, S value) const {
        if (is_reachable()) element("SetValue", index, Use::write) = static_cast<T>(value);
    }
    __ubuf__ T& operator()(uint32_t offset) const { return element("operator()", offset, Use::reference); }

    void operator=(const scons_ascend::Expression<T>& value) const {
        value.operation(*this, value.src0, value.src1, int32_t(GetSize()));
    }

    LocalTensor operator[](uint32_t offset) const {
        const uint64_t skipped = offset * sizeof(T);
        LocalTensor rest(span_, skipped < bytes_ ? bytes_ - skipped : 0);
        rest.span_.offset += skipped;
        return rest;
    }

    template <typename U>
    LocalTensor<U> ReinterpretCast() const {
        return LocalTensor<U>(span_, bytes_);
    }

    scons_ascend::LocalSpan span_;

private:
    using Use = scons_ascend::ScalarUse;

    uint32_t bytes_ = 0;

    // A cube core has no UB: it reads zeros there, and its writes are dropped.
    bool is_reachable() const { return scons_ascend::has_vector_unit() || span_.memory() != scons_ascend::Memory::UB; }

    T& element(const char* api, uint32_t index, Use use) const {
        return *static_cast<T*>(scons_ascend::use_element(api, (*this)[index].span_, sizeof(T), alignof(T), use));
    }
};

template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
public:
    uint32_t GetCurAddr() const { return head_; }

    template <TPosition pos, class DataType>
    LocalTensor<DataType> Alloc(uint32_t tileSize) {
        static_assert(GetPhyType(pos) == hard, "Alloc: the position is not in this allocator's memory");
        scons_ascend::check_fits("Alloc", scons_ascend::memory_at(pos), head_, tileSize * sizeof(DataType));
        LocalTensor<DataType> tensor(pos, head_, tileSize);
        head_ += uint32_t(tileSize * sizeof(DataType));
        return tensor;
    }
    template <TPosition pos, class DataType, uint32_t tileSize>
    LocalTensor<DataType> Alloc() {
        return Alloc<pos, DataType>(tileSize);
    }
    template <class DataType>
    LocalTensor<DataType> Alloc(uint32_t tileSize) {
        return Alloc<scons_ascend::usual_position(hard), DataType>(tileSize);
    }
    template <class DataType, uint32_t tileSize>
    LocalTensor<DataType> Alloc() {
        return Alloc<DataType>(tileSize);
    }

private:
    uint32_t head_ = 0;
};

}  // namespace AscendC
