// Just enough to write JSON. Each function returns the text of a value.
#pragma once

#include <cstdio>
#include <string>
#include <utility>
#include <vector>

namespace scons_ascend::json {

using Members = std::vector<std::pair<std::string, std::string>>;

constexpr const char* null = "null";

inline std::string text(const std::string& value) {
    std::string escaped;
    for (unsigned char character : value) {
        if (character < ' ' || character == '"' || character == '\\') {
            char code[8];
            std::snprintf(code, sizeof code, "\\u%04x", character);
            escaped += code;
        } else {
            escaped += character;
        }
    }
    return '"' + escaped + '"';
}

inline std::string joined(const std::vector<std::string>& parts) {
    std::string all;
    for (const std::string& part : parts) {
        if (!all.empty()) all += ", ";
        all += part;
    }
    return all;
}

inline std::string list(const std::vector<std::string>& values) { return "[" + joined(values) + "]"; }

inline std::string object(const Members& members) {
    std::vector<std::string> parts;
    for (const auto& [name, value] : members) parts.push_back(text(name) + ": " + value);
    return "{" + joined(parts) + "}";
}

}  // namespace scons_ascend::json
