// The compiler's types that the toolkit's headers name, although no intrinsic of the model takes them.
#pragma once

#include <stdint.h>

enum mem_t { L0A, L0B, L0C, UB, L1, BT };
enum atomic_type_t { ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16 };
enum atomic_op_t { ATOMIC_SUM };

struct vector_bool {};
struct vector_align {};
struct vector_address {};
