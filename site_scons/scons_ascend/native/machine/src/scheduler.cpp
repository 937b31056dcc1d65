// Runs the cores of a launch. Each has a thread, for its stack, but only one runs at a time and in a fixed order.
// So results, printed text and failures are the same in every run, and a deadlock is seen as soon as it forms.
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "state.h"

namespace scons_ascend::machine {

namespace {

constexpr uint32_t most_blocks = 65535;
// A core's turn ends after this much memory traffic. An instruction counts as at least a little.
constexpr uint64_t slice_bytes = 4 << 20;
constexpr uint64_t instruction_bytes = 64;

// A core's thread.
struct Worker {
    Core* core = nullptr;
    sem_t* schedulers_turn = nullptr;
    sem_t turn;
    pthread_t thread;
    jmp_buf way_out;
    bool has_started = false;
    bool has_ended = false;
    uint64_t stalled_since = 0;  // When it began to wait or to poll; 0 while it makes progress.

    bool is_blocked() const { return core->is_waiting && !core->has_signal(core->waiting_for); }
};

thread_local Worker* own_worker = nullptr;

void await_turn(sem_t& turn) { TEMP_FAILURE_RETRY(sem_wait(&turn)); }

// It is never 0.
uint64_t now_ms() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return uint64_t(now.tv_sec) * 1000 + uint64_t(now.tv_nsec) / 1000000 + 1;
}

__attribute__((noinline)) void run_kernel(Worker& worker) {
    if (setjmp(worker.way_out) != 0) return;
    Core& self = *worker.core;
    const scons_ascend_job& running = *self.launch->job;
    self.stack_top = __builtin_frame_address(0);
    if (self.identity.kind == Kind::vec) {
        running.vec(&worker, running.args);
    } else {
        running.cube(&worker, running.args);
    }
    check_events_left_set();
}

void* run_worker(void* argument) {
    Worker& worker = *static_cast<Worker*>(argument);
    own_worker = &worker;
    await_turn(worker.turn);
    Core& self = *worker.core;
    const auto state = std::make_unique<CoreState>();
    self.state = state.get();
    run_kernel(worker);
    for (uint32_t memory = 0; memory < memory_count; ++memory) {
        std::unique_ptr<Storage>& storage = state->memories[memory].storage;
        if (storage) self.launch->spare_storage[memory].push_back(std::move(storage));
    }
    self.state = nullptr;
    worker.has_ended = true;
    sem_post(worker.schedulers_turn);
    return nullptr;
}

const char* fault_of_job(const scons_ascend_job& job) {
    const uint32_t cubes = job.cube_per_block;
    const uint32_t vecs = job.vec_per_block;
    if (job.blocks < 1 || job.blocks > most_blocks) return "the block count must be from 1 to 65535";
    if (cubes > 1 || vecs > cubes + 1) return "cube and vector cores per block must be 0:1, 1:0, 1:1, 1:2 or 0:0";
    const bool needs_cube_function = cubes || !vecs;
    if ((vecs && !job.vec) || (needs_cube_function && !job.cube)) return "a core has no entry function";
    return nullptr;
}

Identity identity_in(const scons_ascend_job& job, uint32_t block, uint32_t place) {
    if (place < job.vec_per_block) return {Kind::vec, block, job.blocks, place, job.vec_per_block};
    return {job.cube_per_block ? Kind::cube : Kind::both, block, job.blocks, 0, 1};
}

class Scheduler {
public:
    explicit Scheduler(const scons_ascend_job& job) {
        launch_.job = &job;
        launch_.cores_per_block = std::max(job.cube_per_block + job.vec_per_block, 1u);
        launch_.cores.resize(launch_.cores_per_block * job.blocks);
        workers_.resize(launch_.cores.size());
        sem_init(&turn_, 0, 0);
        for (uint32_t index = 0; index < workers_.size(); ++index) {
            Core& each = launch_.cores[index];
            each.launch = &launch_;
            each.index = index;
            each.identity = identity_in(job, index / launch_.cores_per_block, index % launch_.cores_per_block);
            workers_[index].core = &each;
            workers_[index].schedulers_turn = &turn_;
        }
    }

    // Returns why the launch failed, or nothing.
    std::string run() {
        schedule();
        for (Worker& worker : workers_) {
            // A core that is left sees the failure, and leaves.
            if (worker.has_started && !worker.has_ended) give_turn(worker);
            check_signals_left(*worker.core);
        }
        warn_if_all_work_was_skipped();
        launch_.memory_use.log();
        return launch_.reports.conclude(launch_);
    }

private:
    Launch launch_;
    std::vector<Worker> workers_;
    sem_t turn_;
    size_t ended_count_ = 0;

    // Vector cores go before their cube core, so one that omits its wait reads a result that is not there yet.
    void schedule() {
        size_t next = 0;
        while (!launch_.reports.has_failed() && ended_count_ < workers_.size()) {
            Worker* worker = first_ready_from(next);
            if (!worker) {
                report_deadlock();
                return;
            }
            Core& chosen = *worker->core;
            if (chosen.is_waiting) worker->stalled_since = 0;
            chosen.slice = Slice();
            give_turn(*worker);

            const bool has_stopped = worker->has_ended || chosen.is_waiting;
            const bool is_polling = !has_stopped && chosen.slice.is_polling();
            if (!is_polling) worker->stalled_since = 0;
            if ((is_polling || chosen.is_waiting) && !worker->stalled_since) worker->stalled_since = now_ms();
            if (!has_stopped) check_time_outs();

            next = chosen.index;
            if (has_stopped) next -= next % launch_.cores_per_block;
            if (is_polling) ++next;
        }
    }

    Worker* first_ready_from(size_t start) {
        for (size_t step = 0; step < workers_.size(); ++step) {
            Worker& worker = workers_[(start + step) % workers_.size()];
            if (!worker.has_ended && !worker.is_blocked()) return &worker;
        }
        return nullptr;
    }

    void give_turn(Worker& worker) {
        if (!worker.has_started) {
            sem_init(&worker.turn, 0, 0);
            if (pthread_create(&worker.thread, nullptr, run_worker, &worker) != 0) {
                worker.core->paused_at = launch_.reports.sites.here("launch", nullptr);
                fail_paused(*worker.core, "cannot start a thread; use fewer blocks");
                return;
            }
            worker.has_started = true;
        }
        sem_post(&worker.turn);
        await_turn(turn_);
        if (!worker.has_ended) return;
        pthread_join(worker.thread, nullptr);
        ++ended_count_;
    }

    void fail_paused(const Core& paused, const std::string& text) {
        launch_.reports.add_failure({paused.index, paused.paused_at, text});
    }

    void report_deadlock() {
        size_t first = 0;
        while (workers_[first].has_ended) ++first;
        const Core& waiting = launch_.cores[first];
        fail_paused(waiting, format("timed out on flag %u: no core is left to set it (%zu waiting, %zu ended)",
                                    waiting.waiting_for, workers_.size() - ended_count_, ended_count_));
    }

    void check_time_outs() {
        const uint32_t limit = launch_.job->timeout_ms;
        if (!limit) return;
        const uint64_t now = now_ms();
        const Core* polling = nullptr;
        for (const Worker& worker : workers_) {
            if (!worker.stalled_since || now - worker.stalled_since <= limit) continue;
            const Core& late = *worker.core;
            if (worker.is_blocked()) {
                fail_paused(late, format("timed out on flag %u after %u ms", late.waiting_for, limit));
                return;
            }
            if (!late.is_waiting && !polling) polling = &late;
        }
        if (polling) fail_paused(*polling, format("timed out after polling one address for %u ms", limit));
    }

    void warn_if_all_work_was_skipped() const {
        const scons_ascend_job& job = *launch_.job;
        const bool has_one_kind = !job.cube_per_block || !job.vec_per_block;
        if (launch_.used_a_unit || !launch_.missed_a_unit || !has_one_kind) return;
        const char* problem = "vector operations, as it ran on cube cores alone. Should its type be aiv_only?";
        if (job.vec_per_block) {
            problem = "cube operations, as it ran on vector cores alone. Should its type be aic_only?";
        }
        fprintf(stderr, "ascend: warning: a kernel did nothing but skip %s\n", problem);
    }
};

bool has_unit_unless(Kind other) {
    Core& self = core();
    if (self.identity.kind == other) {
        self.launch->missed_a_unit = true;
        return false;
    }
    self.launch->used_a_unit = true;
    return true;
}

}  // namespace

Core& core() { return *own_worker->core; }

void start_core(void* running, const Options& chosen) { static_cast<Worker*>(running)->core->options = chosen; }

const Identity& identity() { return core().identity; }
Registers& registers() { return core().state->registers; }
const Options& options() { return core().options; }
const scons_ascend_job& job() { return *core().launch->job; }

bool has_vector_unit() { return has_unit_unless(Kind::cube); }
bool has_cube_unit() { return has_unit_unless(Kind::vec); }

void pause_core(const char* api) {
    Worker& worker = *own_worker;
    worker.core->paused_at = current_site(api);
    sem_post(worker.schedulers_turn);
    await_turn(worker.turn);
    if (worker.core->launch->reports.has_failed()) abandon_core();
    show_ub_to_debuggers();
}

// An exception would end the process when a check fails in a destructor or a noexcept function.
// Device code owns no resources, so nothing is lost by not unwinding.
void abandon_core() { longjmp(own_worker->way_out, 1); }

void spend(const char* api, uint64_t bytes) {
    Slice& slice = core().slice;
    slice.work += bytes + instruction_bytes;
    if (slice.work > slice_bytes) pause_core(api);
}

int run_job(const scons_ascend_job* job, char* error, size_t error_size) {
    const char* fault = fault_of_job(*job);
    const std::string problem = fault ? fault : Scheduler(*job).run();
    if (error && error_size) snprintf(error, error_size, "%s", problem.c_str());
    return problem.empty() ? 0 : 1;
}

}  // namespace scons_ascend::machine
