//! rayon, with its default settings.

use peers::*;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

fn start_pool() -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads() as usize).build().unwrap()
}

/// Runs `work` on a worker, or with outside=1 on this thread.
fn run_in_pool(work: impl FnOnce(&ThreadPool) + Send) {
    let pool = start_pool();
    if flag("outside") {
        work(&pool)
    } else {
        pool.install(|| work(&pool))
    }
}

/// The same for calls that name no pool: outside one, they use the global pool.
fn run_in_implied_pool(work: impl FnOnce() + Send) {
    if flag("outside") {
        ThreadPoolBuilder::new().num_threads(threads() as usize).build_global().unwrap();
        work()
    } else {
        start_pool().install(work)
    }
}

fn descend(leaves: usize) -> usize {
    if leaves < 2 {
        return 0;
    }
    let (left, right) = rayon::join(|| descend(leaves / 2), || descend(leaves - leaves / 2));
    left + right + 1
}

extern "C" fn join() {
    let joins = size();
    run_in_implied_pool(|| repetitions(joins).for_each(|_| assert_eq!(descend(joins + 1), joins)));
}

extern "C" fn tiny_joins() {
    run_in_implied_pool(|| {
        for _ in repetitions(1) {
            rayon::join(count, count);
        }
    });
    await_counts(2);
}

fn install_jobs(pool: &ThreadPool) {
    repetitions(1).for_each(|_| pool.install(count));
    await_counts(1);
}

extern "C" fn install() {
    install_jobs(&start_pool());
}

extern "C" fn install_across() {
    start_pool().install(|| install_jobs(&start_pool()));
}

extern "C" fn install_after_idle() {
    let pool = start_pool();
    while next_after_idle() {
        pool.install(count);
    }
    await_counts(1);
}

extern "C" fn trickle() {
    let pool = start_pool();
    while next_after_idle() {
        pool.spawn(count);
    }
    await_counts(1);
}

extern "C" fn stay_idle() {
    let pool = start_pool();
    pool.install(count);
    idle();
    await_counts(1);
}

/// A job that carries 32 bytes.
fn count_with(data: [usize; 4]) {
    unsafe { std::ptr::read_volatile(&data[0]) };
    count()
}

extern "C" fn scope() {
    let (size, fifo, in_place, copy) = (size(), flag("fifo"), flag("in_place"), flag("copy"));
    let fill = |scope: &rayon::Scope| {
        for i in 0..size {
            let data = [i, 0, 0, 0];
            match copy {
                true => scope.spawn(move |_| count_with(data)),
                false => scope.spawn(|_| count()),
            }
        }
    };
    let fill_fifo = |scope: &rayon::ScopeFifo| (0..size).for_each(|_| scope.spawn_fifo(|_| count()));
    run_in_pool(|pool| {
        for _ in repetitions(size) {
            match (in_place, fifo) {
                (false, false) => pool.scope(fill),
                (false, true) => pool.scope_fifo(fill_fifo),
                (true, false) => pool.in_place_scope(fill),
                (true, true) => pool.in_place_scope_fifo(fill_fifo),
            }
        }
    });
    await_counts(1);
}

/// A worker waits for its detached jobs with a broadcast, which comes after its own deque.
extern "C" fn spawn() {
    let (size, fifo, copy, outside) = (size(), flag("fifo"), flag("copy"), flag("outside"));
    run_in_pool(|pool| {
        for batch in batches(size) {
            for _ in 0..batch {
                for i in 0..size {
                    let data = [i, 0, 0, 0];
                    match (fifo, copy) {
                        (true, _) => pool.spawn_fifo(count),
                        (_, true) => pool.spawn(move || count_with(data)),
                        _ => pool.spawn(count),
                    }
                }
                if !outside {
                    pool.broadcast(|_| ());
                }
            }
            await_counts(1);
        }
    });
}

/// Dropping a pool does not wait for its threads, so this joins them as rouse does.
extern "C" fn create() {
    for _ in repetitions(1) {
        let builder = ThreadPoolBuilder::new().num_threads(threads() as usize);
        builder.build_scoped(|thread| thread.run(), |pool| pool.broadcast(|_| ())).unwrap();
    }
}

fn broadcast_loop(pool: &ThreadPool) {
    for _ in repetitions(1) {
        pool.broadcast(|_| count());
    }
    await_counts(threads().into());
}

extern "C" fn broadcast() {
    run_in_pool(broadcast_loop);
}

extern "C" fn broadcast_across() {
    start_pool().install(|| broadcast_loop(&start_pool()));
}

extern "C" fn broadcast_after_idle() {
    let pool = start_pool();
    while next_after_idle() {
        pool.broadcast(|_| count());
    }
    await_counts(threads().into());
}

extern "C" fn spawn_broadcast() {
    let (pool, size) = (start_pool(), size());
    for _ in repetitions(size + 1) {
        (0..size).for_each(|_| pool.spawn_broadcast(|_| count()));
        pool.broadcast(|_| count());
    }
    await_counts(threads().into());
}

extern "C" fn scope_broadcast() {
    let (pool, size) = (start_pool(), size());
    for _ in repetitions(size) {
        pool.scope(|scope| (0..size).for_each(|_| scope.spawn_broadcast(|_, _| count())));
    }
    await_counts(threads().into());
}

extern "C" fn for_each() {
    let numbers = numbers();
    run_in_implied_pool(|| {
        for _ in repetitions(1) {
            numbers.par_iter_mut().for_each(|number| *number = number.wrapping_add(1));
        }
    });
    check_incremented(numbers.as_ptr());
}

extern "C" fn for_uneven() {
    let (results, size) = (numbers(), size());
    run_in_implied_pool(|| {
        for _ in repetitions(1) {
            results.par_iter_mut().enumerate().for_each(|(i, slot)| *slot = uneven_item(i, size));
        }
    });
    assert_eq!(numbers_sum(results.as_ptr()), uneven_sum());
}

extern "C" fn reduce() {
    let numbers = &*numbers();
    let expected = numbers_sum(numbers.as_ptr());
    run_in_implied_pool(|| {
        for _ in repetitions(1) {
            assert_eq!(numbers.par_iter().copied().reduce(|| 0, u32::wrapping_add), expected);
        }
    });
}

extern "C" fn reduce_uneven() {
    let (size, expected) = (size(), uneven_sum());
    run_in_implied_pool(|| {
        for _ in repetitions(1) {
            let items = (0..size).into_par_iter().map(|i| uneven_item(i, size));
            assert_eq!(items.reduce(|| 0, u32::wrapping_add), expected);
        }
    });
}

fn sort_as<T: Send>() {
    let (size, stable, compare) = (size(), flag("stable"), comparator());
    let address = |item: &T| (item as *const T).cast();
    let order = |a: &T, b: &T| compare(address(a), address(b), std::ptr::null_mut()).cmp(&0);
    run_in_implied_pool(|| {
        while let Some(first) = std::ptr::NonNull::new(next_unsorted().cast::<T>()) {
            let items = unsafe { std::slice::from_raw_parts_mut(first.as_ptr(), size) };
            match stable {
                true => items.par_sort_by(order),
                false => items.par_sort_unstable_by(order),
            }
        }
    });
}

extern "C" fn sort() {
    match width() {
        4 => sort_as::<u32>(),
        8 => sort_as::<u64>(),
        12 => sort_as::<[u32; 3]>(),
        16 => sort_as::<[u64; 2]>(),
        40 => sort_as::<[u64; 5]>(),
        200 => sort_as::<[u64; 25]>(),
        _ => panic!("this program sorts only widths of 4, 8, 12, 16, 40 and 200"),
    }
}

fn main() {
    run(&[
        ("join", join),
        ("tiny_joins", tiny_joins),
        ("install", install),
        ("install_across", install_across),
        ("install_after_idle", install_after_idle),
        ("trickle", trickle),
        ("idle", stay_idle),
        ("scope", scope),
        ("spawn", spawn),
        ("create", create),
        ("broadcast", broadcast),
        ("broadcast_across", broadcast_across),
        ("broadcast_after_idle", broadcast_after_idle),
        ("spawn_broadcast", spawn_broadcast),
        ("scope_broadcast", scope_broadcast),
        ("for", for_each),
        ("for_uneven", for_uneven),
        ("reduce", reduce),
        ("reduce_uneven", reduce_uneven),
        ("sort", sort),
    ])
}
