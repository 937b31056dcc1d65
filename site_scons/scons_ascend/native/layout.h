// Lets a generated wrapper record, as the compiler sees them, the kind, size and alignment of an entry's parameters.
#pragma once

namespace scons_ascend_layout {

// The build reads these numbers back in this order.
enum Kind : unsigned { Struct, Pointer, Int, Uint, Float, Bool };

// Types are told apart without arithmetic, which a compiler may not allow for its small floats.
// A built-in type that is not listed below is one of its floats.
template <class T, bool = __is_class(T) || __is_union(T), bool = __is_enum(T)>
struct Of { static constexpr Kind kind = Float; };

template <class T> struct Integer { static constexpr Kind kind = T(-1) < T(0) ? Int : Uint; };
template <> struct Of<char> : Integer<char> {};
template <> struct Of<signed char> : Integer<signed char> {};
template <> struct Of<unsigned char> : Integer<unsigned char> {};
template <> struct Of<wchar_t> : Integer<wchar_t> {};
template <> struct Of<char16_t> : Integer<char16_t> {};
template <> struct Of<char32_t> : Integer<char32_t> {};
template <> struct Of<short> : Integer<short> {};
template <> struct Of<unsigned short> : Integer<unsigned short> {};
template <> struct Of<int> : Integer<int> {};
template <> struct Of<unsigned> : Integer<unsigned> {};
template <> struct Of<long> : Integer<long> {};
template <> struct Of<unsigned long> : Integer<unsigned long> {};
template <> struct Of<long long> : Integer<long long> {};
template <> struct Of<unsigned long long> : Integer<unsigned long long> {};
#ifdef __SIZEOF_INT128__
template <> struct Of<__int128_t> : Integer<__int128_t> {};
template <> struct Of<__uint128_t> : Integer<__uint128_t> {};
#endif

template <class T> struct Of<T, true, false> { static constexpr Kind kind = Struct; };
template <class T> struct Of<T, false, true> : Of<__underlying_type(T)> {};
template <class T> struct Of<T*, false, false> { static constexpr Kind kind = Pointer; };
template <> struct Of<bool, false, false> { static constexpr Kind kind = Bool; };

template <class T> struct Plain { using type = T; };
template <class T> struct Plain<const T> { using type = T; };
template <class T> struct Plain<volatile T> { using type = T; };
template <class T> struct Plain<const volatile T> { using type = T; };

}  // namespace scons_ascend_layout

#define SCONS_ASCEND_LAYOUT(...)                                                              \
    scons_ascend_layout::Of<scons_ascend_layout::Plain<__VA_ARGS__>::type>::kind, sizeof(__VA_ARGS__), \
        alignof(__VA_ARGS__)
