// oneTBB, in an arena of the chosen size and with its default partitioner.
#include "tests/bench/harness/bench.h"

#include <array>
#include <functional>
#include <oneapi/tbb.h>

namespace {

using range = tbb::blocked_range<size_t>;

// The calling thread takes one of the arena's places.
template <void (*loop)()> void in_arena() {
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, bench_threads());
    tbb::task_arena(static_cast<int>(bench_threads())).execute(loop);
}

// All the arena's places go to workers, and the calling thread stays outside.
template <void (*loop)(tbb::task_arena &)> void outside_arena() {
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, bench_threads() + 1);
    tbb::task_arena arena(static_cast<int>(bench_threads()), 0);
    loop(arena);
    bench_await_counts(1);
}

size_t descend(size_t leaves) {
    if (leaves < 2)
        return 0;
    size_t left = 0, right = 0;
    tbb::parallel_invoke([&] { left = descend(leaves / 2); },
                         [&] { right = descend(leaves - leaves / 2); });
    return left + right + 1;
}

void join() {
    size_t joins = bench_size();
    bool isolated = bench_option("isolate", 0);
    auto tree = [joins] { return descend(joins + 1); };
    BENCH_LOOP(joins) {
        size_t count = isolated ? tbb::this_task_arena::isolate(tree) : tree();
        bench_require(count == joins, "the tree's size is wrong");
    }
}

void tiny_joins() {
    BENCH_LOOP(1) {
        tbb::parallel_invoke([] { bench_count(); }, [] { bench_count(); });
    }
    bench_await_counts(2);
}

void trickle(tbb::task_arena &arena) {
    while (bench_next_after_idle())
        arena.enqueue([] { bench_count(); });
}

void scope() {
    size_t size = bench_size();
    BENCH_LOOP(size) {
        tbb::task_group group;
        for (size_t i = 0; i < size; i++)
            group.run([] { bench_count(); });
        group.wait();
    }
    bench_await_counts(1);
}

void scope_cancel() {
    size_t size = bench_size();
    BENCH_LOOP(size) {
        tbb::task_group group;
        for (size_t i = 0; i < size; i++)
            group.run([] { bench_count(); });
        group.cancel();
        bench_require(group.wait() == tbb::canceled, "the group was not cancelled");
    }
}

void for_each() {
    uint32_t *numbers = bench_numbers();
    size_t size = bench_size();
    BENCH_LOOP(1) {
        tbb::parallel_for(range(0, size), [numbers](const range &part) {
            for (size_t i = part.begin(); i < part.end(); i++)
                numbers[i]++;
        });
    }
    bench_check_incremented(numbers);
}

void for_uneven() {
    uint32_t *results = bench_numbers();
    size_t size = bench_size();
    BENCH_LOOP(1) {
        tbb::parallel_for(size_t{0}, size,
                          [=](size_t i) { results[i] = bench_uneven_item(i, size); });
    }
    bench_require(bench_numbers_sum(results) == bench_uneven_sum(), "the results are wrong");
}

template <typename Item> void reduce_to(uint32_t expected, Item item) {
    size_t size = bench_size();
    auto fold = [item](const range &part, uint32_t sum) {
        for (size_t i = part.begin(); i < part.end(); i++)
            sum += item(i);
        return sum;
    };
    BENCH_LOOP(1) {
        uint32_t sum = tbb::parallel_reduce(range(0, size), uint32_t{0}, fold, std::plus<>());
        bench_require(sum == expected, "the sum is wrong");
    }
}

void reduce() {
    const uint32_t *numbers = bench_numbers();
    reduce_to(bench_numbers_sum(numbers), [numbers](size_t i) { return numbers[i]; });
}

void reduce_uneven() {
    size_t size = bench_size();
    reduce_to(bench_uneven_sum(), [size](size_t i) { return bench_uneven_item(i, size); });
}

void sort() {
    using item = std::array<uint32_t, 2>;
    bench_require(bench_width() == sizeof(item), "this program sorts only a width of 8");
    size_t size = bench_size();
    bench_compare_fn compare = bench_comparator();
    while (auto *items = static_cast<item *>(bench_next_unsorted()))
        tbb::parallel_sort(items, items + size, [compare](const item &a, const item &b) {
            return compare(&a, &b, nullptr) < 0;
        });
}

} // namespace

int main(int argc, char **argv) {
    static const bench_case cases[] = {
        {"join", in_arena<join>},
        {"tiny_joins", in_arena<tiny_joins>},
        {"trickle", outside_arena<trickle>},
        {"scope", in_arena<scope>},
        {"scope_cancel", in_arena<scope_cancel>},
        {"for", in_arena<for_each>},
        {"for_uneven", in_arena<for_uneven>},
        {"reduce", in_arena<reduce>},
        {"reduce_uneven", in_arena<reduce_uneven>},
        {"sort", in_arena<sort>},
        {nullptr, nullptr},
    };
    return bench_main(argc, argv, cases);
}
