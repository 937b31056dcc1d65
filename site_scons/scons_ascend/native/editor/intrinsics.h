// The device compiler's own variables and functions that kernels use directly, for clangd.
#pragma once
#pragma clang system_header

extern const int64_t block_idx, block_num;

// A template, because PTO declares this function again, with another result type.
template <class = void> int64_t get_block_idx();
int64_t get_block_num();
int64_t get_subblockid();
int64_t get_subblockdim();
uint64_t get_imm(uint64_t value);

void pipe_barrier(pipe_t pipe);
void set_flag(pipe_t from, pipe_t to, uint64_t event);
void wait_flag(pipe_t from, pipe_t to, uint64_t event);
void set_ffts_base_addr(uint64_t address);
void ffts_cross_core_sync(pipe_t pipe, uint64_t config);

// These match worse than any other declaration of their names, so they never make a call ambiguous.
template <class A, class B, class... None> constexpr auto min(A a, B b, None...) { return a < b ? a : b; }
template <class A, class B, class... None> constexpr auto max(A a, B b, None...) { return a < b ? b : a; }

// The compiler finds these in a namespace that it chooses by the kind of the calling function.
template <class T = void> void asc_dump(...);
template <class T = void> void asc_dump_gm(...);
template <class T = void> void asc_dump_ubuf(...);
template <class T = void> void asc_dump_cbuf(...);
template <class T = void> void asc_dump_l1buf(...);
template <class T = void> void asc_dump_reg(...);
