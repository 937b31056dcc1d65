// Lets a generated wrapper record, as the compiler sees them, the kind, size and alignment of an entry's parameters.
#pragma once

namespace scons_ascend_layout {

// The build reads these numbers back in this order.
enum Kind : unsigned { Struct, Pointer, Int, Uint, Float, Bool };

template <class T, bool = __is_class(T) || __is_union(T), bool = __is_enum(T)>
struct Of {
    static constexpr Kind kind = T(-1) < T(0) ? (T(1) / T(2) > T(0) ? Float : Int) : Uint;
};
template <class T> struct Of<T, true, false> { static constexpr Kind kind = Struct; };
template <class T> struct Of<T, false, true> : Of<__underlying_type(T)> {};
template <class T> struct Of<T*, false, false> { static constexpr Kind kind = Pointer; };
template <> struct Of<bool, false, false> { static constexpr Kind kind = Bool; };

template <class T> struct Plain { using type = T; };
template <class T> struct Plain<const T> { using type = T; };

}  // namespace scons_ascend_layout

#define SCONS_ASCEND_LAYOUT(...)                                                              \
    scons_ascend_layout::Of<scons_ascend_layout::Plain<__VA_ARGS__>::type>::kind, sizeof(__VA_ARGS__), \
        alignof(__VA_ARGS__)
