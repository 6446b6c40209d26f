//! Bundles the page runtime, for the binary to embed.

use std::process::Command;

use firebowl_npm_build::{BuildResult, install, out_dir, run};

fn main() -> BuildResult<()> {
    let web = std::env::current_dir()?.join("../../web");
    for input in ["bundle.js", "runtime", "tsconfig.json"] {
        println!("cargo::rerun-if-changed={}", web.join(input).display());
    }

    // Node looks for a script's packages beside the script.
    let bundler = install(&web)?.join("bundle.js");
    std::fs::copy(web.join("bundle.js"), &bundler)?;
    run(Command::new("node").arg(bundler).arg(web.join("runtime/main.ts")).arg(out_dir()?.join("runtime.js")))
}
