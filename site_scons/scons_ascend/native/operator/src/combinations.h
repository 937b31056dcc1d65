// Works out the combinations of types and formats that a definition stands for on one family of chips.
#pragma once

#include <stdexcept>

#include "scons_ascend/operator/definition.h"

namespace scons_ascend {

// The inputs and then the outputs.
using Parameters = std::vector<ops::OpParamDef>;

inline void apply_override(ops::OpParamDef& parameter, const ops::OpParamDef& override) {
    if (override.presence) parameter.presence = override.presence;
    if (override.value_depend) parameter.value_depend = override.value_depend;
    if (!override.types.empty()) {
        parameter.types = override.types;
        parameter.types_are_choices = override.types_are_choices;
    }
    if (!override.formats.empty()) {
        parameter.formats = override.formats;
        parameter.formats_are_choices = override.formats_are_choices;
    }
    if (!override.unknown_shape_formats.empty()) parameter.unknown_shape_formats = override.unknown_shape_formats;
    if (!override.followed.empty()) parameter.Follow(override.followed.c_str(), override.follow_type);
}

inline std::list<ops::OpParamDef> overridden(std::list<ops::OpParamDef> all, const std::list<ops::OpParamDef>& some) {
    for (const ops::OpParamDef& override : some) apply_override(item_named(all, override.name.c_str()), override);
    return all;
}

inline bool follows(const ops::OpParamDef& parameter, ops::FollowType what) {
    if (parameter.followed.empty()) return false;
    return parameter.follow_type == ops::FollowType::ALL || parameter.follow_type == what;
}

inline const ops::OpParamDef& followed_by(const ops::OpParamDef& follower, const Parameters& parameters) {
    for (const ops::OpParamDef& parameter : parameters) {
        if (parameter.name == follower.followed) return parameter;
    }
    throw std::runtime_error("'" + follower.name + "' follows '" + follower.followed + "', which is not defined");
}

// The length that all lists given with DataType and Format must have.
inline size_t column_count(const Parameters& parameters) {
    size_t count = 0;
    for (const ops::OpParamDef& parameter : parameters) {
        const size_t type_count = parameter.types_are_choices ? 0 : parameter.types.size();
        const size_t format_count = parameter.formats_are_choices ? 0 : parameter.formats.size();
        for (size_t length : {type_count, format_count}) {
            if (count == 0) count = length;
            if (length == 0 || length == count) continue;
            throw std::runtime_error("a DataType or Format list of '" + parameter.name + "' has " +
                                     std::to_string(length) + " items, but an earlier list has " +
                                     std::to_string(count));
        }
    }
    return count ? count : 1;
}

// Combinations are numbered like an odometer: the column turns slowest, and the last list of choices fastest.
class Odometer {
public:
    explicit Odometer(const Parameters& parameters) : columns_(column_count(parameters)), total_(columns_) {
        for (const ops::OpParamDef& parameter : parameters) {
            if (parameter.types_are_choices) total_ *= parameter.types.size();
            if (parameter.formats_are_choices) total_ *= parameter.formats.size();
        }
        period_ = total_ / columns_;
    }

    // Returns the value in each combination. It must be called for the lists in their order.
    template <class Value>
    std::vector<Value> spread(const std::vector<Value>& values, bool are_choices) {
        if (are_choices) period_ /= values.size();
        const size_t period = are_choices ? period_ : total_ / columns_;
        std::vector<Value> spread_values;
        for (size_t index = 0; index < total_; ++index) spread_values.push_back(values[index / period % values.size()]);
        return spread_values;
    }

private:
    size_t columns_;
    size_t total_;
    size_t period_;  // For how many combinations the last list of choices keeps its value.
};

// Gives each parameter one type and one format for each combination.
inline void write_out(Parameters& parameters) {
    for (ops::OpParamDef& parameter : parameters) {
        // A follower gets its values further down.
        if (follows(parameter, ops::FollowType::DTYPE)) parameter.DataTypeList({ge::DT_UNDEFINED});
        if (follows(parameter, ops::FollowType::FORMAT) || parameter.formats.empty()) {
            parameter.FormatList({ge::FORMAT_ND});
        }
        if (parameter.types.empty()) throw std::runtime_error("'" + parameter.name + "' has no DataType");
    }
    Odometer odometer(parameters);
    for (ops::OpParamDef& parameter : parameters) {
        parameter.types = odometer.spread(parameter.types, parameter.types_are_choices);
        parameter.formats = odometer.spread(parameter.formats, parameter.formats_are_choices);
    }
    for (ops::OpParamDef& parameter : parameters) {
        if (follows(parameter, ops::FollowType::DTYPE)) parameter.types = followed_by(parameter, parameters).types;
        if (follows(parameter, ops::FollowType::FORMAT)) parameter.formats = followed_by(parameter, parameters).formats;
    }
}

}  // namespace scons_ascend
