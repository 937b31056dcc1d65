// The scalar unit's reads and writes of UB and global memory.
#include <string.h>

#include "instruction.h"

namespace scons_ascend::machine {

namespace {

const char* const scalar_role = "the tensor";

Memory memory_at(const void* address) {
    const ApiCall* call = core().call;
    if (call && call->allocation_for(scalar_role, Memory::GM)) return Memory::GM;
    return is_ub_address(address) ? Memory::UB : Memory::GM;
}

}  // namespace

const void* scalar_read(const char* api, const void* address, uint64_t bytes) {
    Instruction load(api, Pipe::S);
    const Memory memory = memory_at(address);
    const uint8_t* first = load.read(scalar_role, memory, address, {bytes}, 1);
    if (memory == Memory::UB && core().is_checked() && has_unwritten(unwritten_marks(memory, first), bytes)) {
        const uint64_t offset = local_offset(first);
        const std::string place = describe_bytes(memory, {offset, offset + bytes});
        report_hazard("unwritten memory in a result", load.site(), place + " come from memory that was never written",
                      "Write that memory first.");
    }
    return first;
}

void* scalar_write(const char* api, void* address, uint64_t bytes) {
    return Instruction(api, Pipe::S).write(scalar_role, memory_at(address), address, {bytes}, 1);
}

// What races with a read races with a write too. The bytes count as written, since they may be.
void* scalar_reference(const char* api, void* address, uint64_t bytes) {
    const Memory memory = memory_at(address);
    const uint8_t* first = Instruction(api, Pipe::S).read(scalar_role, memory, address, {bytes}, 1);
    if (memory == Memory::UB) memset(unwritten_marks(memory, first), written, bytes);
    return const_cast<uint8_t*>(first);
}

const void* scalar_view(const char* api, const void* address, uint64_t bytes) {
    return view_of(api, memory_at(address), address, bytes);
}

const void* view_of(const char* api, Memory memory, const void* address, uint64_t bytes) {
    return Instruction(api, Pipe::S).locate(scalar_role, memory, address, bytes, Use::read, 1);
}

void begin_signalling() { ++core().state->signalling_depth; }

void end_signalling() { --core().state->signalling_depth; }

}  // namespace scons_ascend::machine
