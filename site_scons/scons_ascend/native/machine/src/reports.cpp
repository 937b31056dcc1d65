#include "reports.h"

#include <stdarg.h>
#include <stdio.h>

#include <algorithm>

#include "state.h"

namespace scons_ascend::machine {

namespace {

// One mistake in a helper is met by many paths, so more hazards are kept than are shown. The limit is for each
// kind, so that many warnings cannot hide an error.
constexpr size_t most_kept = 100;
constexpr size_t most_shown = 12;

std::string format_list(const char* pattern, va_list values) {
    char text[512];
    vsnprintf(text, sizeof text, pattern, values);
    return text;
}

std::string core_name(const Identity& core) {
    if (core.kind == Kind::vec) return format("vector core %u of block %u", core.sub_block, core.block);
    if (core.kind == Kind::cube) return format("cube core of block %u", core.block);
    return format("core of block %u", core.block);
}

// Words the reports of a launch.
class Wording {
public:
    Wording(const Launch& launch, const std::vector<Report>& reports) : launch_(launch) {
        std::vector<SiteId> sites;
        for (const Report& report : reports) {
            for (const Remark& remark : report.remarks) sites.push_back(remark.site);
        }
        lines_ = launch.reports.sites.lines(sites);
    }

    std::string text(const Report& report) {
        if (!report.kind) return text(report.remarks[0]);
        std::string whole = report.kind;
        for (const Remark& remark : report.remarks) whole += "\n  " + text(remark);
        if (!report.fix.empty()) whole += "\n  " + report.fix;
        return whole;
    }

    // Equal for reports that differ only in their cores, their bytes, or the calls that led to their lines.
    std::string gist(const Report& report) {
        std::string gist = report.kind ? report.kind : "";
        for (const Remark& remark : report.remarks) {
            const std::string& line = lines_[remark.site];
            gist += ' ';
            gist += line.empty() ? std::to_string(remark.site) : line;
        }
        return gist;
    }

private:
    const Launch& launch_;
    std::map<SiteId, std::string> lines_;

    std::string text(const Remark& remark) {
        std::string line = lines_[remark.site];
        if (!line.empty()) line += ": ";
        line += core_name(launch_.cores[remark.core].identity);
        line += format(": %s: ", launch_.reports.sites.name(remark.site));
        return line + remark.text;
    }
};

}  // namespace

std::string format(const char* pattern, ...) {
    va_list values;
    va_start(values, pattern);
    std::string text = format_list(pattern, values);
    va_end(values);
    return text;
}

void Reports::add_failure(const Remark& remark) {
    if (has_failed_) return;
    has_failed_ = true;
    reports_.insert(reports_.begin(), {Severity::failure, nullptr, {remark}, ""});
}

bool Reports::is_new(const char* kind, SiteId first, SiteId second) {
    size_t of_this_kind = 0;
    for (const Seen& seen : seen_) {
        if (seen.kind != kind) continue;
        if (seen.first == first && seen.second == second) return false;
        ++of_this_kind;
    }
    if (of_this_kind == most_kept) return false;
    seen_.push_back({kind, first, second});
    return true;
}

void Reports::add_hazard(const Report& report) { reports_.push_back(report); }

std::string Reports::conclude(const Launch& launch) const {
    if (reports_.empty()) return "";
    Wording wording(launch, reports_);
    std::vector<std::string> gists;
    size_t warnings = 0;
    size_t errors = 0;
    std::string problem;
    for (const Report& report : reports_) {
        const std::string gist = wording.gist(report);
        if (std::find(gists.begin(), gists.end(), gist) != gists.end()) continue;
        gists.push_back(gist);
        if (report.severity == Severity::warning) {
            if (++warnings <= most_shown) fprintf(stderr, "ascend: warning: %s\n", wording.text(report).c_str());
        } else if (++errors <= most_shown) {
            if (!problem.empty()) problem += '\n';
            problem += wording.text(report);
        }
    }
    if (warnings > most_shown) fprintf(stderr, "ascend: warning: and %zu more hazards\n", warnings - most_shown);
    if (errors > most_shown) problem += format("\nand %zu more hazards", errors - most_shown);
    return problem;
}

SiteId current_site(const char* name) {
    Core& self = core();
    return self.launch->reports.sites.here(self.call ? self.call->name : name, self.stack_top);
}

Severity hazard_severity() {
    // Tests set this, as a warning in a test that passes is shown to nobody.
    const char* strict = getenv("SCONS_ASCEND_STRICT_HAZARDS");
    const bool is_strict = strict != nullptr && strcmp(strict, "1") == 0;
    return is_strict || core().options.hazards == Hazards::error ? Severity::error : Severity::warning;
}

void report_hazard(const char* kind, SiteId site, const std::string& text, const std::string& fix) {
    Core& self = core();
    Reports& reports = self.launch->reports;
    if (!self.is_checked() || !reports.is_new(kind, site, site)) return;
    reports.add_hazard({hazard_severity(), kind, {{self.index, site, text}}, fix});
}

void fail(const char* api, const char* pattern, ...) {
    va_list values;
    va_start(values, pattern);
    core().launch->reports.add_failure({core().index, current_site(api), format_list(pattern, values)});
    va_end(values);
    abandon_core();
}

void missing(const char* name) { fail(name, "the machine model lacks this intrinsic or mode"); }

void undefined_use(const char* api, const char* pattern, ...) {
    va_list values;
    va_start(values, pattern);
    report_hazard("undefined use", current_site(api), format_list(pattern, values), "");
    va_end(values);
}

void check_range(const char* api, const char* name, int64_t value, int64_t low, int64_t high) {
    if (value < low || value > high) fail(api, "%s is %ld; it must be from %ld to %ld", name, value, low, high);
}

}  // namespace scons_ascend::machine
