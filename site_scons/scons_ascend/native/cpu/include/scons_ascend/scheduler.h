// Runs the cores of a launch. Each has a thread, for its stack, but only one runs at a time and in a fixed order.
// So results, printed text and failures are the same in every run, and a deadlock is seen as soon as it forms.
#pragma once

#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <time.h>

#include "core.h"
#include "keywords.h"

namespace scons_ascend {

class Scheduler : Launch {
public:
    explicit Scheduler(const scons_ascend_job& job_) : Launch() {
        job = &job_;
        pause = pause_core;
        abandon = abandon_core;
    }

    // Returns null, or why the launch failed.
    const char* run() {
        const uint32_t cubes = job->cube_per_block, vecs = job->vec_per_block;
        if (job->blocks < 1 || job->blocks > 65535) return "the block count must be from 1 to 65535";
        if (cubes > 1 || vecs > cubes + 1) return "cube and vector cores per block must be 0:1, 1:0, 1:1, 1:2 or 0:0";
        if ((vecs && !job->vec) || ((cubes || !vecs) && !job->cube)) return "a core has no entry function";
        per_block = cubes + vecs ? cubes + vecs : 1;
        core_count = per_block * job->blocks;
        workers = static_cast<Worker*>(__builtin_calloc(core_count, sizeof(Worker) + sizeof(Core*)));
        if (!workers) return "out of memory";
        cores = reinterpret_cast<Core**>(workers + core_count);
        for (uint32_t index = 0; index < core_count; ++index) {
            Core& each = *(cores[index] = &workers[index]);
            const uint32_t place = index % per_block;
            each.launch = this;
            each.block = index / per_block;
            each.kind = place < vecs ? Kind::vec : cubes ? Kind::cube : Kind::both;
            each.sub_block = place < vecs ? place : 0;
        }
        schedule();
        for (uint32_t index = 0; index < core_count; ++index) {
            Worker& worker = workers[index];
            if (worker.started && !worker.ended) give_turn(worker);  // It sees the failure and leaves.
            check_leftover_flags(worker);
        }
        __builtin_free(workers);
        warn_if_all_work_was_skipped();
        return failed ? error : nullptr;
    }

private:
    void warn_if_all_work_was_skipped() const {
        const bool has_one_kind = !job->cube_per_block || !job->vec_per_block;
        if (used_a_unit || !missed_a_unit || !has_one_kind) return;
        const char* problem = "vector operations, as it ran on cube cores alone. Should its type be aiv_only?";
        if (job->vec_per_block) {
            problem = "cube operations, as it ran on vector cores alone. Should its type be aic_only?";
        }
        fprintf(stderr, "ascend: warning: a kernel did nothing but skip %s\n", problem);
    }

    struct Worker : Core {
        pthread_t thread;
        pthread_cond_t wake;
        jmp_buf way_out;
        bool started, ended;
        uint64_t stalled_since;  // When it began to wait or to poll; 0 while it makes progress.
    };

    Worker* workers = nullptr;
    Worker* turn = nullptr;  // Null while the scheduler runs.
    uint32_t ended_count = 0;
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t wake = PTHREAD_COND_INITIALIZER;

    static bool is_blocked(const Worker& worker) { return worker.waiting_in && !worker.flags[worker.waiting_for]; }

    static uint64_t now_ms() {
        timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        return uint64_t(now.tv_sec) * 1000 + uint64_t(now.tv_nsec) / 1000000 + 1;
    }

    // Vector cores go before their cube core, so one that omits its wait reads a result that is not there yet.
    void schedule() {
        uint32_t next = 0;
        while (!failed && ended_count < core_count) {
            uint32_t tried = 0;
            for (; tried < core_count && (workers[next].ended || is_blocked(workers[next])); ++tried) {
                next = (next + 1) % core_count;
            }
            if (tried == core_count) return report_deadlock();
            Worker& worker = workers[next];
            if (worker.waiting_in) worker.stalled_since = 0;
            worker.slice = Slice();
            give_turn(worker);

            const bool stopped = worker.ended || worker.waiting_in;
            const bool polls = !stopped && !worker.slice.wrote && worker.slice.rereads >= 64;
            if (!polls) worker.stalled_since = 0;
            if ((polls || worker.waiting_in) && !worker.stalled_since) worker.stalled_since = now_ms();
            if (!stopped) check_time_outs();
            if (stopped) next -= next % per_block;
            if (polls) next = (next + 1) % core_count;
        }
    }

    void report_deadlock() {
        uint32_t first = 0;
        while (workers[first].ended) ++first;
        char problem[160];
        __builtin_snprintf(problem, sizeof problem,
                           "timed out on flag %u: no core is left to set it (%u waiting, %u ended)",
                           workers[first].waiting_for, core_count - ended_count, ended_count);
        record_failure(workers[first], workers[first].waiting_in, problem);
    }

    void check_time_outs() {
        if (!job->timeout_ms) return;
        const uint64_t now = now_ms();
        const Worker* late = nullptr;
        for (uint32_t index = 0; index < core_count; ++index) {
            const Worker& worker = workers[index];
            if (!worker.stalled_since || now - worker.stalled_since <= job->timeout_ms) continue;
            if (worker.waiting_in && !is_blocked(worker)) continue;
            if (!late || (worker.waiting_in && !late->waiting_in)) late = &worker;
        }
        if (!late) return;
        char problem[80];
        if (late->waiting_in) {
            __builtin_snprintf(problem, sizeof problem, "timed out on flag %u after %u ms", late->waiting_for,
                               job->timeout_ms);
        } else {
            __builtin_snprintf(problem, sizeof problem, "timed out after polling one address for %u ms",
                               job->timeout_ms);
        }
        record_failure(*late, late->waiting_in ? late->waiting_in : "GlobalTensor", problem);
    }

    // How far a sender runs ahead depends on timing. Only what nobody ever takes is sure to overflow the counter.
    static void check_leftover_flags(const Worker& worker) {
        for (uint32_t flag = 0; flag < flag_count; ++flag) {
            if (worker.flags[flag] <= flag_limit) continue;
            char problem[120];
            __builtin_snprintf(problem, sizeof problem, "flag %u arrived %u times with no wait; its counter holds %u",
                               flag, worker.flags[flag], flag_limit);
            record_failure(worker, "CrossCoreSetFlag", problem);
        }
    }

    void pass_turn(Worker* to) {
        pthread_mutex_lock(&mutex);
        turn = to;
        pthread_mutex_unlock(&mutex);
        pthread_cond_signal(to ? &to->wake : &wake);
    }

    void await_turn(Worker* self) {
        pthread_mutex_lock(&mutex);
        while (turn != self) pthread_cond_wait(self ? &self->wake : &wake, &mutex);
        pthread_mutex_unlock(&mutex);
    }

    void give_turn(Worker& worker) {
        if (!worker.started) {
            pthread_cond_init(&worker.wake, nullptr);
            if (pthread_create(&worker.thread, nullptr, thread_main, &worker) != 0) {
                return record_failure(worker, "launch", "cannot start a thread; use fewer blocks");
            }
            worker.started = true;
        }
        pass_turn(&worker);
        await_turn(nullptr);
        if (!worker.ended) return;
        pthread_join(worker.thread, nullptr);
        pthread_cond_destroy(&worker.wake);
        for (uint8_t* memory : worker.memory) __builtin_free(memory);
        ++ended_count;
    }

    static void* thread_main(void* argument) {
        Worker& worker = *static_cast<Worker*>(argument);
        Scheduler& self = *static_cast<Scheduler*>(worker.launch);
        self.await_turn(&worker);
        run_kernel(worker);
        worker.ended = true;
        self.pass_turn(nullptr);
        return nullptr;
    }

    static void run_kernel(Worker& worker) {
        if (setjmp(worker.way_out) != 0) return;
        const scons_ascend_job& job = *worker.launch->job;
        (worker.kind == Kind::vec ? job.vec : job.cube)(static_cast<Core*>(&worker), job.args);
    }

    static void pause_core(Core& paused) {
        Scheduler& self = *static_cast<Scheduler*>(paused.launch);
        self.pass_turn(nullptr);
        self.await_turn(static_cast<Worker*>(&paused));
        if (self.failed) abandon_core(paused);
    }

    // An exception would end the process when the check fails in a destructor or a noexcept function.
    // Device code owns no resources, so nothing is lost by not unwinding.
    static void abandon_core(Core& left) { longjmp(static_cast<Worker&>(left).way_out, 1); }
};

// The first thing that a core's thread does.
inline void become(void* running) {
    current_core = static_cast<Core*>(running);
    ::block_idx = current_core->block;
    ::block_num = current_core->launch->job->blocks;
}

// Runs a job to its end. Returns 0, or 1 with a one-line message in `error`.
inline int run_job(const scons_ascend_job* job, char* error, size_t error_size) {
    Scheduler scheduler(*job);
    const char* problem = scheduler.run();
    if (error && error_size) __builtin_snprintf(error, error_size, "%s", problem ? problem : "");
    return problem ? 1 : 0;
}

}  // namespace scons_ascend
