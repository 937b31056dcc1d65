// The values of an operator's attributes in one call.
#pragma once

#include <vector>

#include "types.h"

namespace gert {

class ContinuousVector {
public:
    ContinuousVector(const void* data, size_t size) : data_(data), size_(size) {}

    size_t GetSize() const { return size_; }
    size_t GetCapacity() const { return size_; }
    const void* GetData() const { return data_; }

private:
    const void* data_;
    size_t size_;
};

template <class T>
class TypedContinuousVector : public ContinuousVector {
public:
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

// An integer is stored as int64_t, a real number as float, a text as its characters, and a list as a ContinuousVector.
class RuntimeAttrs {
public:
    explicit RuntimeAttrs(std::vector<const void*> values) : values_(std::move(values)) {}

    size_t GetAttrNum() const { return values_.size(); }

    template <class T>
    const T* GetAttrPointer(size_t index) const {
        if (index >= values_.size()) return nullptr;
        return static_cast<const T*>(values_[index]);
    }

    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }

    const TypedContinuousVector<int64_t>* GetListInt(size_t index) const {
        return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
    }
    const TypedContinuousVector<float>* GetListFloat(size_t index) const {
        return GetAttrPointer<TypedContinuousVector<float>>(index);
    }

private:
    std::vector<const void*> values_;
};

}  // namespace gert
