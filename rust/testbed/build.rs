//! Compiles the test tools twice, as C11 and as C++17, with every warning an error.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let include = std::env::var("DEP_AGENTGATT_INCLUDE")?;
    println!("cargo::rerun-if-changed={include}");
    println!("cargo::rerun-if-changed=c");
    let mut strict = cc::Build::new();
    strict.include(include).warnings_into_errors(true);
    strict.flags(["-Wpedantic", "-Wshadow", "-Wconversion", "-Wundef"]);
    let mut c = strict.clone();
    c.std("c11").flag("-Wmissing-prototypes");
    c.files([
        "c/tools.c",
        "c/extended.c",
        "c/faulty.c",
        "c/guarded.c",
        "c/planted.c",
        "c/threads.c",
        "c/defaults.c",
    ])
    .try_compile("testbed_c")?;
    strict
        .cpp(true)
        .cpp_link_stdlib(None)
        .std("c++17")
        .flag("-fno-exceptions");
    strict.files(["c/tools.cpp", "c/guarded.cpp"]);
    Ok(strict.try_compile("testbed_cpp")?)
}
