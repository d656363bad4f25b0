//! The C harness as Rust sees it. harness/bench.h says what each call does.

use std::ffi::{c_void, CString};
use std::os::raw::{c_char, c_int, c_uint};
use std::ptr::{null, null_mut};

pub type Compare = extern "C" fn(*const c_void, *const c_void, *mut c_void) -> c_int;

#[repr(C)]
struct Case(*const c_char, Option<extern "C" fn()>);

extern "C" {
    fn bench_main(argc: c_int, argv: *mut *mut c_char, cases: *const Case) -> c_int;
    fn bench_option(name: *const c_char, fallback: u64) -> u64;
    fn bench_report(name: *const c_char, value: f64);
}

macro_rules! expose {
    ($($name:ident = $symbol:ident($($arg:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        #[inline]
        pub fn $name($($arg: $type),*) $(-> $result)? {
            extern "C" {
                fn $symbol($($arg: $type),*) $(-> $result)?;
            }
            unsafe { $symbol($($arg),*) }
        }
    )*};
}

expose! {
    threads = bench_threads() -> c_uint;
    size = bench_size() -> usize;
    next_batch = bench_next_batch(weight: u64) -> u64;
    next_after_idle = bench_next_after_idle() -> bool;
    idle = bench_idle();
    resident = bench_resident() -> usize;
    count = bench_count();
    await_counts = bench_await_counts(each: u64);
    numbers_address = bench_numbers() -> *mut u32;
    numbers_sum = bench_numbers_sum(numbers: *const u32) -> u32;
    check_incremented = bench_check_incremented(numbers: *const u32);
    uneven_item = bench_uneven_item(index: usize, size: usize) -> u32;
    uneven_sum = bench_uneven_sum() -> u32;
    comparator = bench_comparator() -> Compare;
    width = bench_width() -> usize;
    next_unsorted = bench_next_unsorted() -> *mut c_void;
    echo_client = bench_echo_client(port: c_uint);
}

fn c_string(text: &str) -> *mut c_char {
    CString::new(text).unwrap().into_raw()
}

pub fn option(name: &str, fallback: u64) -> u64 {
    unsafe { bench_option(c_string(name), fallback) }
}

pub fn report(name: &str, value: f64) {
    unsafe { bench_report(c_string(name), value) }
}

pub fn flag(name: &str) -> bool {
    option(name, 0) != 0
}

pub fn numbers() -> &'static mut [u32] {
    unsafe { std::slice::from_raw_parts_mut(numbers_address(), size()) }
}

/// BENCH_LOOP.
pub fn repetitions(weight: usize) -> impl Iterator<Item = u64> {
    batches(weight).flat_map(|batch| 0..batch)
}

pub fn batches(weight: usize) -> impl Iterator<Item = u64> {
    std::iter::repeat_with(move || next_batch(weight as u64)).take_while(|&batch| batch > 0)
}

pub fn run(cases: &[(&str, extern "C" fn())]) -> ! {
    let mut table: Vec<_> = cases.iter().map(|&(name, f)| Case(c_string(name), Some(f))).collect();
    table.push(Case(null(), None));
    let mut argv: Vec<_> = std::env::args().map(|arg| c_string(&arg)).collect();
    let argc = argv.len() as c_int;
    argv.push(null_mut());
    std::process::exit(unsafe { bench_main(argc, argv.as_mut_ptr(), table.as_ptr()) })
}
