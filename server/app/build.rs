//! Builds the viewer and packs it into the binary, so that `cargo build` alone makes the whole product.

use flate2::{Compression, write::GzEncoder};
use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use xxhash_rust::xxh3::xxh3_64;

const WASM_TARGET: &str = "wasm32-unknown-unknown";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // Relative paths, so that a checkout that was copied with its target folder watches its own files.
    for watched in ["frontend", "shared", "static"] {
        println!("cargo::rerun-if-changed=../../{watched}");
    }

    let (script, module) = bind(&build_viewer(&root, &out)?)?;
    let assets = [
        ("viewer.js", script),
        ("viewer_bg.wasm", module),
        ("app.css", read_all(&root.join("static/styles"))?),
    ];
    let version = assets.iter().fold(0_u64, |hash, (_, bytes)| hash.rotate_left(1) ^ xxh3_64(bytes));
    println!("cargo::rustc-env=ASSETS_VERSION={version:016x}");
    for (name, bytes) in assets {
        let mut packed =
            GzEncoder::new(fs::File::create(out.join(format!("{name}.gz")))?, Compression::best());
        packed.write_all(&bytes)?;
        packed.finish()?;
    }
    Ok(())
}

/// A folder's files, joined in the order of their names.
fn read_all(folder: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            bytes.extend(fs::read(entry.path())?);
        }
    }
    Ok(bytes)
}

fn build_viewer(root: &Path, out: &Path) -> Result<PathBuf> {
    // `out` is TARGET/PROFILE/build/PACKAGE/out. The outer cargo holds the lock of TARGET/PROFILE, and all
    // profiles share this one folder beside it.
    let target = out.ancestors().nth(4).unwrap_or(out).join("viewer-build");
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(root).args([
        "build",
        "--locked",
        "--package",
        "tracedock-frontend",
        "--profile",
        "viewer",
        "--target",
        WASM_TARGET,
    ]);
    for host_setting in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS"] {
        cargo.env_remove(host_setting);
    }
    if !cargo.arg("--target-dir").arg(&target).status()?.success() {
        eprintln!("The viewer did not build. If its target is missing, run: rustup target add {WASM_TARGET}");
        return Err("the viewer did not build".into());
    }
    Ok(target.join(WASM_TARGET).join("viewer/tracedock-frontend.wasm"))
}

/// Returns the script and the module that it loads.
fn bind(wasm: &Path) -> Result<(Vec<u8>, Vec<u8>)> {
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen
        .input_path(wasm)
        .web(true)?
        .out_name("viewer")
        .omit_default_module_path(false)
        .remove_name_section(true);
    let mut output = bindgen.generate_output()?;
    // The page's policy allows no inline script, so this one starts itself.
    let script = format!("{}\n__wbg_init();\n", output.js());
    Ok((script.into_bytes(), output.wasm_mut().emit_wasm()))
}
