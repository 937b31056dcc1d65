// The failure and the hazards of a launch, and their wording.
#pragma once

#include <string>
#include <vector>

#include "sites.h"

namespace scons_ascend::machine {

enum class Severity : uint8_t { warning, error, failure };

// One line of a report: something that a core did at a place in the source.
struct Remark {
    uint32_t core;
    SiteId site;
    std::string text;
};

struct Report {
    Severity severity;
    const char* kind;  // Such as "race between pipes". It is null for a failure.
    std::vector<Remark> remarks;
    std::string fix;
};

struct Launch;

class Reports {
public:
    Sites sites;

    bool has_failed() const { return has_failed_; }

    // Keeps only the first failure.
    void add_failure(const Remark& remark);

    // Whether a hazard of this kind between these places has yet to be reported. Asking is cheaper than wording it.
    bool is_new(const char* kind, SiteId first, SiteId second);
    void add_hazard(const Report& report);

    // Prints the warnings. Returns why the launch has failed, or nothing.
    std::string conclude(const Launch& launch) const;

private:
    struct Seen {
        const char* kind;
        SiteId first;
        SiteId second;
    };

    bool has_failed_ = false;
    std::vector<Seen> seen_;
    std::vector<Report> reports_;
};

__attribute__((format(printf, 1, 2))) std::string format(const char* pattern, ...);

// Where the calling core is. `name` counts unless an ApiCall has given another.
SiteId current_site(const char* name);

// The severity that the setting `hazards` gives to a hazard on the calling core.
Severity hazard_severity();

// Reports a hazard that has one place, unless it was reported there before.
void report_hazard(const char* kind, SiteId site, const std::string& text, const std::string& fix);

}  // namespace scons_ascend::machine
