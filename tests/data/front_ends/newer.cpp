// Each function makes a newer clang write something that LLVM 15 cannot read.
extern "C" {
void sink(void*);
const char* text() { return "memory(none) nneg ; range(i32 0, 1)"; }
int bits(int a) { return a << 4 | 3; }
int ends(const int* p) { return p[0] + p[3]; }
void fill(int* p, unsigned n) { for (unsigned i = 0; i < n; i++) p[i] = i; }
void on_stack(int n) { for (int i = 0; i < n; i++) { char bytes[n]; sink(bytes); } }
float positive(int a) { return a < 0 ? 0 : float(unsigned(a)); }
int ones(unsigned a) { return __builtin_popcount(a); }
int narrow(long a) { return a > 0 && a < 100 ? int(a) : 0; }
int first(int n, ...) {
    __builtin_va_list list;
    __builtin_va_start(list, n);
    int value = __builtin_va_arg(list, int);
    __builtin_va_end(list);
    return value;
}
int halved(int x) {
again:
    if (x > 3) { x /= 2; goto again; }
    int some[4] = {x, 1, 2, 3};
    sink(some);
    return x;
}
}

namespace limits { inline int most() { return 7; } }
struct Big { static constexpr int size = 20; int values[size]; virtual int second(); };
int Big::second() { using limits::most; return values[1] + most(); }
Big make(int at) { Big big; big.values[at] = 1; return big; }
