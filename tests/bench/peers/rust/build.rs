//! Links the C harness, whose folder CMake passes in BENCH_HARNESS_DIR.

fn main() {
    let folder = std::env::var("BENCH_HARNESS_DIR").expect("build through ./dev bench");
    println!("cargo:rustc-link-search={folder}");
    println!("cargo:rustc-link-lib=static=bench-harness");
    println!("cargo:rerun-if-changed={folder}/libbench-harness.a");
}
