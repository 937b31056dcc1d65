// Shapes, and what host code knows of a tensor.
#pragma once

#include <initializer_list>
#include <limits>

#include "types.h"

namespace gert {

class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& dims) {
        for (int64_t dim : dims) AppendDim(dim);
    }

    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    bool IsScalar() const { return rank_ == 0; }
    void SetScalar() { rank_ = 0; }

    int64_t GetDim(size_t index) const {
        if (index >= kMaxDimNum) return kInvalidDimValue;
        return dims_[index];
    }

    // Setting a dimension beyond the rank raises the rank.
    void SetDim(size_t index, int64_t size) {
        if (index >= kMaxDimNum) return;
        dims_[index] = size;
        if (index >= rank_) rank_ = index + 1;
    }

    Shape& AppendDim(int64_t size) {
        SetDim(rank_, size);
        return *this;
    }

    const int64_t& operator[](size_t index) const { return dims_[index]; }
    int64_t& operator[](size_t index) { return dims_[index]; }

    // The number of elements.
    int64_t GetShapeSize() const {
        int64_t count = 1;
        for (size_t index = 0; index < rank_; ++index) {
            if (__builtin_mul_overflow(count, GetDim(index), &count)) return kInvalidDimValue;
        }
        return count;
    }

    bool operator==(const Shape& other) const {
        if (rank_ != other.rank_) return false;
        for (size_t index = 0; index < rank_; ++index) {
            if (GetDim(index) != other.GetDim(index)) return false;
        }
        return true;
    }
    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    size_t rank_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};

// A tensor's shape as the caller sees it, and as it lies in memory. The two are equal for every call on the CPU.
class StorageShape {
public:
    StorageShape() = default;
    StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
        : origin_(origin), storage_(storage) {}

    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    const Shape& GetShape() const { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }

    bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

private:
    Shape origin_;
    Shape storage_;
};

class StorageFormat {
public:
    explicit StorageFormat(ge::Format format) : format_(format) {}

    ge::Format GetOriginFormat() const { return format_; }
    ge::Format GetStorageFormat() const { return format_; }

private:
    ge::Format format_;
};

class CompileTimeTensorDesc {
public:
    CompileTimeTensorDesc(ge::DataType type, ge::Format format) : type_(type), format_(format) {}

    ge::DataType GetDataType() const { return type_; }
    void SetDataType(ge::DataType type) { type_ = type; }
    const StorageFormat& GetFormat() const { return format_; }
    ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
    ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }

private:
    ge::DataType type_;
    StorageFormat format_;
};

class Tensor : public CompileTimeTensorDesc {
public:
    Tensor(const Shape& shape, ge::DataType type, ge::Format format, const void* data)
        : CompileTimeTensorDesc(type, format), data_(data) {
        shape_.MutableOriginShape() = shape;
        shape_.MutableStorageShape() = shape;
    }

    const StorageShape& GetShape() const { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }

    // Null unless the definition marks the input with ValueDepend.
    const void* GetAddr() const { return data_; }
    template <class T>
    const T* GetData() const {
        return static_cast<const T*>(data_);
    }

private:
    StorageShape shape_;
    const void* data_;
};

}  // namespace gert
