// An operator's definition: its tensors, its attributes and the chips that it runs on.
//
// These classes only record what they are told. src/combinations.h works out what that means.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "registry.h"

namespace scons_ascend {

// Finds the item with this name, or adds it. A reference to an item stays valid.
template <class Item>
Item& item_named(std::list<Item>& items, const char* name) {
    for (Item& item : items) {
        if (item.name == name) return item;
    }
    return items.emplace_back(name);
}

// These spell a default value as ops-info does.
SCONS_ASCEND_HIDDEN std::string default_text(bool value);
SCONS_ASCEND_HIDDEN std::string default_text(int64_t value);
SCONS_ASCEND_HIDDEN std::string default_text(float value);

template <class Element>
std::string default_text(const std::vector<Element>& values) {
    std::string text;
    for (const Element& value : values) {
        if (!text.empty()) text += ",";
        text += default_text(value);
    }
    return "[" + text + "]";
}

}  // namespace scons_ascend

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC };
enum class DependScope : uint32_t { ALL, TILING };
enum class FollowType : uint32_t { ALL, DTYPE, FORMAT, SHAPE };
enum class FormatCheckOption : uint32_t { DEFAULT, STRICT };
enum class CommentSection : uint32_t { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };

class OpParamDef {
public:
    explicit OpParamDef(const char* name) : name(name) {}

    OpParamDef& ParamType(Option option) {
        presence = option;
        return *this;
    }
    OpParamDef& DataType(std::vector<ge::DataType> column_types) {
        types = std::move(column_types);
        types_are_choices = false;
        return *this;
    }
    OpParamDef& DataTypeList(std::vector<ge::DataType> choices) {
        types = std::move(choices);
        types_are_choices = true;
        return *this;
    }
    OpParamDef& Format(std::vector<ge::Format> column_formats) {
        formats = std::move(column_formats);
        formats_are_choices = false;
        return *this;
    }
    OpParamDef& FormatList(std::vector<ge::Format> choices) {
        formats = std::move(choices);
        formats_are_choices = true;
        return *this;
    }
    OpParamDef& UnknownShapeFormat(std::vector<ge::Format> column_formats) {
        unknown_shape_formats = std::move(column_formats);
        return *this;
    }
    OpParamDef& ValueDepend(Option option, DependScope = DependScope::ALL) {
        value_depend = option;
        return *this;
    }
    OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL) {
        followed = input;
        follow_type = what;
        return *this;
    }

    // Every tensor of a call on the CPU is contiguous.
    OpParamDef& AutoContiguous() { return *this; }
    OpParamDef& IgnoreContiguous() { return *this; }
    OpParamDef& Comment(const char*) { return *this; }

    std::string name;
    std::optional<Option> presence;
    // Either one for each column, or choices that combine with all columns and all other choices.
    std::vector<ge::DataType> types;
    std::vector<ge::Format> formats;
    bool types_are_choices = false;
    bool formats_are_choices = false;
    std::vector<ge::Format> unknown_shape_formats;
    std::optional<Option> value_depend;
    std::string followed;
    FollowType follow_type = FollowType::ALL;
};

class OpAttrDef {
public:
    explicit OpAttrDef(const char* name) : name(name) {}

    OpAttrDef& AttrType(Option option) {
        presence = option;
        return *this;
    }
    OpAttrDef& Comment(const char*) { return *this; }

    OpAttrDef& Bool() { return typed("bool"); }
    OpAttrDef& Float() { return typed("float"); }
    OpAttrDef& Int() { return typed("int"); }
    OpAttrDef& String() { return typed("str"); }
    OpAttrDef& ListBool() { return typed("listBool"); }
    OpAttrDef& ListFloat() { return typed("listFloat"); }
    OpAttrDef& ListInt() { return typed("listInt"); }

    OpAttrDef& Bool(bool value) { return Bool().with_default(scons_ascend::default_text(value)); }
    OpAttrDef& Float(float value) { return Float().with_default(scons_ascend::default_text(value)); }
    OpAttrDef& Int(int64_t value) { return Int().with_default(scons_ascend::default_text(value)); }
    OpAttrDef& String(const char* value) { return String().with_default(value); }
    OpAttrDef& ListBool(std::vector<bool> value) { return ListBool().with_default(scons_ascend::default_text(value)); }
    OpAttrDef& ListInt(std::vector<int64_t> value) { return ListInt().with_default(scons_ascend::default_text(value)); }
    OpAttrDef& ListFloat(std::vector<float> value) {
        return ListFloat().with_default(scons_ascend::default_text(value));
    }

    std::string name;
    Option presence = REQUIRED;
    std::string type;
    std::optional<std::string> default_value;

private:
    OpAttrDef& typed(const char* type_name) {
        type = type_name;
        return *this;
    }
    OpAttrDef& with_default(std::string text) {
        default_value = std::move(text);
        return *this;
    }
};

// What holds for one family of chips. Its tensors override those of the operator.
class OpAICoreConfig {
public:
    OpAICoreConfig() = default;
    explicit OpAICoreConfig(const char* /* family */) {
        DynamicCompileStaticFlag(true).DynamicFormatFlag(true).DynamicRankSupportFlag(true);
        DynamicShapeSupportFlag(true).NeedCheckSupportFlag(false).PrecisionReduceFlag(true);
    }

    OpParamDef& Input(const char* name) { return scons_ascend::item_named(inputs, name); }
    OpParamDef& Output(const char* name) { return scons_ascend::item_named(outputs, name); }

    OpAICoreConfig& DynamicCompileStaticFlag(bool on) { return flag("dynamicCompileStatic.flag", on); }
    OpAICoreConfig& DynamicFormatFlag(bool on) { return flag("dynamicFormat.flag", on); }
    OpAICoreConfig& DynamicRankSupportFlag(bool on) { return flag("dynamicRankSupport.flag", on); }
    OpAICoreConfig& DynamicShapeSupportFlag(bool on) { return flag("dynamicShapeSupport.flag", on); }
    OpAICoreConfig& NeedCheckSupportFlag(bool on) { return flag("needCheckSupport.flag", on); }
    OpAICoreConfig& PrecisionReduceFlag(bool on) { return flag("precision_reduce.flag", on); }

    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value) {
        options[key] = value;
        return *this;
    }

    std::list<OpParamDef> inputs;
    std::list<OpParamDef> outputs;
    std::map<std::string, std::string> options;

private:
    OpAICoreConfig& flag(const char* key, bool on) { return ExtendCfgInfo(key, on ? "true" : "false"); }
};

class OpAICoreDef {
public:
    OpAICoreDef& SetTiling(scons_ascend::TilingFunction function) {
        tiling = function;
        return *this;
    }
    OpAICoreDef& AddConfig(const char* family) {
        OpAICoreConfig config(family);
        return AddConfig(family, config);
    }
    OpAICoreDef& AddConfig(const char* family, OpAICoreConfig& config) {
        configs[family] = config;
        return *this;
    }

    scons_ascend::TilingFunction tiling = nullptr;
    std::map<std::string, OpAICoreConfig> configs;
};

class OpDef {
public:
    explicit OpDef(const char* /* type */) {}

    OpParamDef& Input(const char* name) { return scons_ascend::item_named(recorded.inputs, name); }
    OpParamDef& Output(const char* name) { return scons_ascend::item_named(recorded.outputs, name); }
    OpAttrDef& Attr(const char* name) { return scons_ascend::item_named(recorded.attributes, name); }
    OpAICoreDef& AICore() { return recorded.ai_core; }

    OpDef& SetInferShape(scons_ascend::InferShapeFunction function) {
        recorded.infer_shape = function;
        return *this;
    }
    OpDef& SetInferDataType(scons_ascend::InferDataTypeFunction function) {
        recorded.infer_dtype = function;
        return *this;
    }

    // These concern a graph compiler, or the manual.
    OpDef& SetInferShapeRange(scons_ascend::InferShapeRangeFunction) { return *this; }
    OpDef& FormatMatchMode(FormatCheckOption) { return *this; }
    OpDef& EnableFallBack() { return *this; }
    OpDef& Comment(CommentSection, const char*) { return *this; }

    // One member, so that few names can hide the user's own inside a constructor.
    struct {
        std::list<OpParamDef> inputs;
        std::list<OpParamDef> outputs;
        std::list<OpAttrDef> attributes;
        OpAICoreDef ai_core;
        scons_ascend::InferShapeFunction infer_shape = nullptr;
        scons_ascend::InferDataTypeFunction infer_dtype = nullptr;
    } recorded;
};

}  // namespace ops

#define OP_ADD(type, ...)                                                                            \
    static const ::scons_ascend::Registered<::scons_ascend::DefinitionSource> SCONS_ASCEND_FRESH_NAME( \
        {#type, __FILE__, __LINE__, []() -> ::ops::OpDef { return type(#type); }})
