// Where in the user's code an instruction came from. A running kernel only notes return addresses. They become
// files and lines, by way of addr2line, when there is something to report.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ordering.h"

namespace scons_ascend::machine {

class Sites {
public:
    // Notes the calling thread's frames up to `stack_top`. The same name and calls always give the same ID.
    SiteId here(const char* name, const void* stack_top);

    const char* name(SiteId site) const { return sites_[site].name; }

    // Such as "add.cpp:12", for each site. It is empty where the image has no line of the user's.
    std::map<SiteId, std::string> lines(const std::vector<SiteId>& wanted) const;

private:
    struct Site {
        const char* name;
        std::vector<uintptr_t> return_addresses;  // The innermost comes first.
    };

    std::vector<Site> sites_;
    std::map<uint64_t, SiteId> by_hash_;
};

}  // namespace scons_ascend::machine
