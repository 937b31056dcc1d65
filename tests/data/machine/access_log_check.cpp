// Compares AccessLog with a log that keeps the history of each byte by itself, on random accesses.
#include <stdio.h>

#include <random>
#include <set>
#include <tuple>

#include "src/access_log.cpp"

using namespace scons_ascend::machine;

constexpr uint64_t memory_size = 48;

// A byte, and the core, pipe, number and use of an earlier access to it.
using Finding = std::tuple<uint64_t, uint32_t, Pipe, uint32_t, Use>;

Finding finding(uint64_t byte, const Access& access) {
    return {byte, access.core, access.pipe, access.number, access.use};
}

class ByteLog {
public:
    std::set<Finding> conflicts(Bytes bytes, Use use) const {
        std::set<Finding> found;
        for (uint64_t byte = bytes.begin; byte < bytes.end; ++byte) {
            for (const Access& earlier : histories_[byte]) {
                if (earlier.use == Use::write || earlier.use != use) found.insert(finding(byte, earlier));
            }
        }
        return found;
    }

    void record(Bytes bytes, const Access& access) {
        for (uint64_t byte = bytes.begin; byte < bytes.end; ++byte) {
            std::vector<Access> kept = {access};
            for (const Access& earlier : histories_[byte]) {
                const bool is_renewed =
                    earlier.core == access.core && earlier.pipe == access.pipe && earlier.use == access.use;
                if (access.use != Use::write && !is_renewed) kept.push_back(earlier);
            }
            histories_[byte] = kept;
        }
    }

private:
    std::vector<Access> histories_[memory_size];
};

std::set<Finding> conflicts_in(const AccessLog& log, Bytes bytes, Use use) {
    std::vector<Conflict> conflicts;
    log.find_conflicts(bytes, use, conflicts);
    std::set<Finding> found;
    for (const Conflict& conflict : conflicts) {
        for (uint64_t byte = conflict.bytes.begin; byte < conflict.bytes.end; ++byte) {
            found.insert(finding(byte, conflict.earlier));
        }
    }
    return found;
}

int main() {
    const Use uses[] = {Use::read, Use::read, Use::write, Use::atomic};
    size_t compared = 0;
    for (uint32_t seed = 0; seed < 100; ++seed) {
        std::mt19937 random(seed);
        AccessLog log;
        ByteLog reference;
        for (uint32_t step = 0; step < 40; ++step) {
            const uint64_t begin = random() % memory_size;
            const Bytes bytes = {begin, std::min<uint64_t>(memory_size, begin + 1 + random() % 16)};
            Access access;
            access.core = random() % 2;
            access.pipe = random() % 2 ? Pipe::S : Pipe::V;
            access.number = step / 8;  // Equal accesses let the log join spans.
            access.use = uses[random() % 4];
            const std::set<Finding> expected = reference.conflicts(bytes, access.use);
            if (conflicts_in(log, bytes, access.use) != expected) {
                fprintf(stderr, "the logs differ at step %u of seed %u\n", step, seed);
                return 1;
            }
            compared += expected.size();
            log.record(bytes, access, nullptr);
            reference.record(bytes, access);
        }
    }
    printf("%zu\n", compared);
}
