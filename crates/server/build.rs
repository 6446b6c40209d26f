//! Bundles the page runtime and the scripts of Auth's pages, for the binary to embed.

use std::process::Command;

use firebowl_npm_build::{BuildResult, install, out_dir, run};

const BUNDLES: [(&str, &str); 3] =
    [("runtime/main.ts", "runtime.js"), ("auth/picker.ts", "auth-picker.js"), ("auth/frame.ts", "auth-frame.js")];

fn main() -> BuildResult<()> {
    let web = std::env::current_dir()?.join("../../web");
    for input in ["auth", "bundle.js", "runtime", "tsconfig.json"] {
        println!("cargo::rerun-if-changed={}", web.join(input).display());
    }

    // Node looks for a script's packages beside the script.
    let bundler = install(&web)?.join("bundle.js");
    std::fs::copy(web.join("bundle.js"), &bundler)?;
    for (entry, output) in BUNDLES {
        run(Command::new("node").arg(&bundler).arg(web.join(entry)).arg(out_dir()?.join(output)))?;
    }
    Ok(())
}
