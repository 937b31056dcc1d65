#include "sites.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

namespace scons_ascend::machine {

namespace {

constexpr uint32_t most_frames = 48;

// What a frame pointer points at, on x86-64 and AArch64 alike.
struct Frame {
    const Frame* caller;
    uintptr_t return_address;
};

// Returns what a program prints, or nothing if it cannot be started.
std::string output_of(const std::vector<std::string>& command) {
    std::vector<char*> arguments;
    for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
    arguments.push_back(nullptr);

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return "";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    const bool has_started = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    std::string output;
    char chunk[4096];
    ssize_t length;
    while ((length = TEMP_FAILURE_RETRY(read(ends[0], chunk, sizeof chunk))) > 0) output.append(chunk, length);
    close(ends[0]);
    if (has_started) waitpid(child, nullptr, 0);
    return output;
}

bool begins_with(const std::string& text, const char* start) { return text.compare(0, strlen(start), start) == 0; }

// Takes a line of addr2line, and returns it as "file:line" if it is in the user's code. The build gives this
// package's folder and the toolkit's the names that are tested here.
std::string users_line(std::string line) {
    line = line.substr(0, line.find(" (discriminator"));
    while (begins_with(line, "./")) line.erase(0, 2);
    for (const char* others : {"??", "scons-ascend/", "cann/", "/usr/include/", "/usr/lib/"}) {
        if (begins_with(line, others)) return "";
    }
    const std::string number = line.substr(line.rfind(':') + 1);
    if (number == "?" || number == "0") return "";
    return line;
}

// The program or library that holds the model, and so the kernel.
struct Module {
    std::string path;
    uintptr_t load_bias;
};

Module own_module() {
    Dl_info info;
    link_map* map = nullptr;
    dladdr1(reinterpret_cast<void*>(&own_module), &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP);
    Module module = {"/proc/" + std::to_string(getpid()) + "/exe", 0};
    if (!map) return module;
    module.load_bias = map->l_addr;
    if (map->l_name[0]) module.path = map->l_name;
    return module;
}

// For each return address, the innermost line of the user's among the calls that were inlined there.
std::vector<std::string> users_lines_at(const std::vector<uintptr_t>& addresses) {
    const Module module = own_module();
    std::vector<std::string> command = {"addr2line", "--addresses", "--inlines", "-e", module.path};
    for (uintptr_t address : addresses) {
        char call[24];
        snprintf(call, sizeof call, "%#lx", address - 1 - module.load_bias);
        command.push_back(call);
    }
    const std::string output = output_of(command);

    std::vector<std::string> lines;
    size_t start = 0;
    for (size_t end = output.find('\n'); end != output.npos; end = output.find('\n', start)) {
        const std::string line = output.substr(start, end - start);
        start = end + 1;
        const bool is_next_address = line.find(':') == line.npos;
        if (is_next_address) {
            lines.emplace_back();
        } else if (!lines.empty() && lines.back().empty()) {
            lines.back() = users_line(line);
        }
    }
    lines.resize(addresses.size());
    return lines;
}

}  // namespace

SiteId Sites::here(const char* name, const void* stack_top) {
    uintptr_t addresses[most_frames];
    uint32_t count = 0;
    uint64_t hash = reinterpret_cast<uintptr_t>(name);
    const Frame* frame = static_cast<const Frame*>(__builtin_frame_address(0));
    while (count < most_frames) {
        addresses[count++] = frame->return_address;
        hash = (hash ^ frame->return_address ^ hash >> 29) * 0x9e3779b97f4a7c15;
        // Code that was built without frame pointers leaves any value here.
        if (frame->caller <= frame || frame->caller >= stack_top) break;
        frame = frame->caller;
    }
    const auto [known, is_new] = by_hash_.try_emplace(hash, SiteId(sites_.size()));
    if (is_new) sites_.push_back({name, {addresses, addresses + count}});
    return known->second;
}

std::map<SiteId, std::string> Sites::lines(const std::vector<SiteId>& wanted) const {
    std::vector<uintptr_t> addresses;
    for (SiteId site : wanted) {
        for (uintptr_t address : sites_[site].return_addresses) addresses.push_back(address);
    }
    const std::vector<std::string> found = users_lines_at(addresses);

    std::map<SiteId, std::string> lines;
    size_t next = 0;
    for (SiteId site : wanted) {
        std::string& line = lines[site];
        for (size_t frame = 0; frame < sites_[site].return_addresses.size(); ++frame) {
            if (line.empty()) line = found[next];
            ++next;
        }
    }
    return lines;
}

}  // namespace scons_ascend::machine
