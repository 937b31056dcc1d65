// GlobalTensor, LocalTensor and LocalMemAllocator.
#pragma once

#include <type_traits>

#include "keywords.h"
#include "memory.h"

namespace scons_ascend {
template <class T, class... Choices>
constexpr bool is_one_of = (std::is_same_v<T, Choices> || ...);
}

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
        __builtin_memcpy(&value, element("GetValue", offset, false), sizeof value);
        return value;
    }
    void SetValue(uint64_t offset, T value) {
        __builtin_memcpy(element("SetValue", offset, true), &value, sizeof value);
    }
    __gm__ T& operator()(uint64_t offset) const { return *reinterpret_cast<T*>(element("operator()", offset, false)); }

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
    uint8_t* element(const char* api, uint64_t offset, bool writes) const {
        return (*this)[offset].span_.access(api, "the tensor", sizeof(T), writes);
    }
};

template <typename T>
class LocalTensor {
public:
    using PrimType = T;

    LocalTensor() {}
    explicit LocalTensor(const scons_ascend::LocalSpan& span, uint64_t bytes) : span_(span), bytes_(uint32_t(bytes)) {}

    LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize) {
        scons_ascend::check_fits("LocalTensor", GetPhyType(pos), addr, tileSize * sizeof(T));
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
        span_.access("SetSize", "the tensor", span_.memory(), size * sizeof(T), 1);
        bytes_ = uint32_t(size * sizeof(T));
    }

    uint64_t GetPhyAddr(uint32_t offset = 0) const {
        const uint8_t* memory = scons_ascend::local_memory(span_.checked_memory("GetPhyAddr", "the tensor"));
        return reinterpret_cast<uintptr_t>(memory) + span_.start + span_.offset + offset * sizeof(T);
    }

    T GetValue(uint32_t index) const { return is_reachable() ? element("GetValue", index) : T(0); }
    template <typename S>
    void SetValue(uint32_t index, S value) const {
        if (is_reachable()) element("SetValue", index) = static_cast<T>(value);
    }
    __ubuf__ T& operator()(uint32_t offset) const { return element("operator()", offset); }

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
    uint32_t bytes_ = 0;

    // A cube core has no UB: it reads zeros there, and its writes are dropped.
    bool is_reachable() const { return scons_ascend::has_vector_unit() || span_.memory() != Hardware::UB; }

    T& element(const char* api, uint32_t index) const {
        uint8_t* address = (*this)[index].span_.access(api, "the tensor", Hardware::UB, sizeof(T), alignof(T));
        return *reinterpret_cast<T*>(address);
    }
};

template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
public:
    uint32_t GetCurAddr() const { return head_; }

    template <TPosition pos, class DataType>
    LocalTensor<DataType> Alloc(uint32_t tileSize) {
        static_assert(GetPhyType(pos) == hard, "Alloc: the position is not in this allocator's memory");
        scons_ascend::check_fits("Alloc", hard, head_, tileSize * sizeof(DataType));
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
        return Alloc<scons_ascend::facts(hard).position, DataType>(tileSize);
    }
    template <class DataType, uint32_t tileSize>
    LocalTensor<DataType> Alloc() {
        return Alloc<DataType>(tileSize);
    }

private:
    uint32_t head_ = 0;
};

}  // namespace AscendC
