// Prints as the device's printf does.
#pragma once

#include <type_traits>

#include "scons_ascend/machine/core.h"

namespace scons_ascend {

// Declared by its symbol because <stdio.h> would bring a ::printf that competes with AscendC::printf.
// It is unbuffered, so the text is out before a later crash.
int print_to(int descriptor, const char* format, ...) __asm__("dprintf");

// The device takes a value's width from its type, so %d suits every integer and %f every float.
struct Printed {
    enum Kind { nothing, integer, real, text, pointer } kind = nothing;
    uint64_t bits = 0;
    uint64_t unsigned_bits = 0;  // Without the sign extension.
    double number = 0;

    Printed() {}

    template <class T>
    Printed(T value) {
        if constexpr (std::is_pointer_v<T>) {
            kind = std::is_convertible_v<T, const char*> ? text : pointer;
            bits = unsigned_bits = reinterpret_cast<uintptr_t>(value);
        } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
            kind = integer;
            bits = static_cast<uint64_t>(value);
            unsigned_bits = bits & ~uint64_t(0) >> (64 - 8 * sizeof(T));
        } else {
            kind = real;
            number = value;
        }
    }
};

// `spec` holds "%" and the flags, and has room for three more characters.
inline void print_value(char* spec, size_t length, char letter, const Printed& value) {
    const auto with = [&](const char* ending) {
        __builtin_strcpy(spec + length, ending);
        return spec;
    };
    const bool is_integer = value.kind == Printed::integer;
    if (value.kind == Printed::nothing) machine::fail("printf", "%%%c has no argument", letter);
    if ((letter == 'd' || letter == 'i') && is_integer) {
        print_to(1, with("ld"), int64_t(value.bits));
    } else if ((letter == 'u' || letter == 'x') && is_integer) {
        print_to(1, with(letter == 'u' ? "lu" : "lx"), value.unsigned_bits);
    } else if (letter == 'f' && value.kind == Printed::real) {
        print_to(1, with("f"), value.number);
    } else if (letter == 's' && value.kind == Printed::text) {
        print_to(1, with("s"), reinterpret_cast<const char*>(value.bits));
    } else if (letter == 'p' && value.kind != Printed::real) {
        print_to(1, with("p"), reinterpret_cast<const void*>(value.bits));
    } else {
        machine::fail("printf", "%%%c does not suit its argument, or is outside the CPU subset", letter);
    }
}

// `values` ends with an empty one.
inline void print(const char* format, const Printed* values) {
    while (*format) {
        const size_t plain = __builtin_strcspn(format, "%");
        if (plain) {
            print_to(1, "%.*s", int(plain), format);
            format += plain;
        } else if (format[1] == '%') {
            print_to(1, "%%");
            format += 2;
        } else {
            char spec[16];
            const size_t length = 1 + __builtin_strspn(format + 1, "-+ #.0123456789");
            const char* letter = format + length + __builtin_strspn(format + length, "hlz");
            if (!*letter || length > sizeof spec - 3) machine::fail("printf", "a conversion is unfinished or too long");
            __builtin_memcpy(spec, format, length);
            print_value(spec, length, *letter, *values++);
            format = letter + 1;
        }
    }
}

}  // namespace scons_ascend
