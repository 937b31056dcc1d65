// What an operator's infershape, dtype and tiling functions are given.
#pragma once

#include <optional>
#include <vector>

#include "attributes.h"
#include "platform.h"
#include "tensor.h"

namespace scons_ascend {

// The inputs or the outputs of a call. An optional one that was left out is an empty place.
class Tensors {
public:
    std::vector<std::optional<gert::Tensor>> places;

    // Counts as the definition does.
    gert::Tensor* declared(size_t index) {
        if (index >= places.size() || !places[index]) return nullptr;
        return &*places[index];
    }

    // Counts only the tensors that are there.
    gert::Tensor* given(size_t index) {
        size_t seen = 0;
        for (std::optional<gert::Tensor>& place : places) {
            if (!place) continue;
            if (seen == index) return &*place;
            ++seen;
        }
        return nullptr;
    }

    size_t given_count() const {
        size_t count = 0;
        for (const std::optional<gert::Tensor>& place : places) count += place.has_value();
        return count;
    }
};

struct OperatorCall {
    const char* type;
    Tensors inputs;
    Tensors outputs;
    gert::RuntimeAttrs attributes;
    fe::PlatFormInfos platform;
};

}  // namespace scons_ascend

namespace gert {

class ExtendedKernelContext {
public:
    explicit ExtendedKernelContext(scons_ascend::OperatorCall& call) : call_(call) {}

    const char* GetNodeType() const { return call_.type; }
    const char* GetNodeName() const { return call_.type; }
    const RuntimeAttrs* GetAttrs() const { return &call_.attributes; }
    size_t GetComputeNodeInputNum() const { return call_.inputs.given_count(); }
    size_t GetComputeNodeOutputNum() const { return call_.outputs.given_count(); }

    const CompileTimeTensorDesc* GetInputDesc(size_t index) const { return call_.inputs.given(index); }
    const CompileTimeTensorDesc* GetRequiredInputDesc(size_t index) const { return call_.inputs.declared(index); }
    const CompileTimeTensorDesc* GetOptionalInputDesc(size_t index) const { return call_.inputs.declared(index); }
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return call_.outputs.given(index); }

    const Tensor* GetInputTensor(size_t index) const { return call_.inputs.given(index); }
    const Tensor* GetRequiredInputTensor(size_t index) const { return call_.inputs.declared(index); }
    const Tensor* GetOptionalInputTensor(size_t index) const { return call_.inputs.declared(index); }

protected:
    scons_ascend::OperatorCall& call_;
};

class InferShapeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    const Shape* GetInputShape(size_t index) const { return shape_of(call_.inputs.given(index)); }
    const Shape* GetRequiredInputShape(size_t index) const { return shape_of(call_.inputs.declared(index)); }
    const Shape* GetOptionalInputShape(size_t index) const { return shape_of(call_.inputs.declared(index)); }
    Shape* GetOutputShape(size_t index) { return shape_of(call_.outputs.given(index)); }

private:
    static Shape* shape_of(Tensor* tensor) { return tensor ? &tensor->MutableOriginShape() : nullptr; }
};

// Only a graph compiler asks for ranges of shapes, so such a function can be registered but is never called.
class InferShapeRangeContext;

class InferDataTypeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    ge::DataType GetInputDataType(size_t index) const { return type_of(call_.inputs.given(index)); }
    ge::DataType GetRequiredInputDataType(size_t index) const { return type_of(call_.inputs.declared(index)); }
    ge::DataType GetOptionalInputDataType(size_t index) const { return type_of(call_.inputs.declared(index)); }
    ge::DataType GetOutputDataType(size_t index) const { return type_of(call_.outputs.given(index)); }

    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) {
        Tensor* output = call_.outputs.given(index);
        if (!output) return ge::GRAPH_PARAM_INVALID;
        output->SetDataType(type);
        return ge::GRAPH_SUCCESS;
    }

private:
    static ge::DataType type_of(const Tensor* tensor) { return tensor ? tensor->GetDataType() : ge::DT_UNDEFINED; }
};

// Lets an operator note facts of the chip once, ahead of its tiling.
class TilingParseContext : public ExtendedKernelContext {
public:
    TilingParseContext(scons_ascend::OperatorCall& call, void* compile_info)
        : ExtendedKernelContext(call), compile_info_(compile_info) {}

    fe::PlatFormInfos* GetPlatformInfo() const { return &call_.platform; }
    const char* GetCompiledJson() const { return "{}"; }

    template <class T>
    T* GetCompiledInfo() {
        return static_cast<T*>(compile_info_);
    }

private:
    void* compile_info_;
};

// The bytes that the kernel gets as its last argument.
class TilingData {
public:
    size_t GetCapacity() const { return bytes_.size(); }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    void* GetData() { return bytes_.data(); }
    const void* GetData() const { return bytes_.data(); }

    template <class T>
    ge::graphStatus Append(const T* values, size_t count) {
        const size_t added = sizeof(T) * count;
        if (size_ + added > GetCapacity()) return ge::GRAPH_FAILED;
        __builtin_memcpy(bytes_.data() + size_, values, added);
        size_ += added;
        return ge::GRAPH_SUCCESS;
    }

    template <class T>
    ge::graphStatus Append(const T& value) {
        return Append(&value, 1);
    }

private:
    std::vector<uint8_t> bytes_ = std::vector<uint8_t>(64 << 10);
    size_t size_ = 0;
};

class TilingContext : public ExtendedKernelContext {
public:
    TilingContext(scons_ascend::OperatorCall& call, const void* compile_info)
        : ExtendedKernelContext(call), compile_info_(compile_info) {}

    const StorageShape* GetInputShape(size_t index) const { return shape_of(call_.inputs.given(index)); }
    const StorageShape* GetRequiredInputShape(size_t index) const { return shape_of(call_.inputs.declared(index)); }
    const StorageShape* GetOptionalInputShape(size_t index) const { return shape_of(call_.inputs.declared(index)); }
    const StorageShape* GetOutputShape(size_t index) const { return shape_of(call_.outputs.given(index)); }

    fe::PlatFormInfos* GetPlatformInfo() const { return &call_.platform; }
    int32_t GetDeterministic() const { return 0; }

    const void* GetCompileInfo() const { return compile_info_; }
    template <class T>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(compile_info_);
    }

    uint64_t GetTilingKey() const { return tiling_key_; }
    ge::graphStatus SetTilingKey(uint64_t key) {
        tiling_key_ = key;
        return ge::GRAPH_SUCCESS;
    }

    uint32_t GetBlockDim() const { return blocks_; }
    ge::graphStatus SetBlockDim(uint32_t blocks) {
        blocks_ = blocks;
        return ge::GRAPH_SUCCESS;
    }

    // Mode 1 asks that all blocks start together. On the CPU they always do.
    ge::graphStatus SetScheduleMode(uint32_t) { return ge::GRAPH_SUCCESS; }

    TilingData* GetRawTilingData() { return &data_; }

    template <class T>
    T* GetTilingData() {
        if (sizeof(T) > data_.GetCapacity()) return nullptr;
        data_.SetDataSize(sizeof(T));
        return static_cast<T*>(data_.GetData());
    }

    size_t GetWorkspaceNum() const { return workspace_count_; }
    size_t* GetWorkspaceSizes(size_t count) {
        if (count > max_workspaces) return nullptr;
        workspace_count_ = count;
        return workspace_sizes_;
    }

private:
    static constexpr size_t max_workspaces = 16;

    static const StorageShape* shape_of(const Tensor* tensor) { return tensor ? &tensor->GetShape() : nullptr; }

    const void* compile_info_;
    uint64_t tiling_key_ = 0;
    uint32_t blocks_ = 0;
    TilingData data_;
    size_t workspace_sizes_[max_workspaces] = {};
    size_t workspace_count_ = 0;
};

}  // namespace gert
