//! Keeps the committed code in step with `proto/`. `UPDATE_GENERATED=1` writes it anew.

use std::{env, fs, path::Path};

use prost::Message;

#[test]
fn generated_code_is_current() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let services = ["admin", "catalog", "job", "review", "schedule", "variable"]
        .map(|name| format!("lenswork/v1/{name}_service.proto"));
    let descriptors = protox::compile(services, [here.join("../../proto")]).unwrap();

    let fresh = tempfile::tempdir().unwrap();
    fs::write(fresh.path().join("descriptors.bin"), descriptors.encode_to_vec()).unwrap();
    tonic_prost_build::configure().bytes(".").out_dir(fresh.path()).compile_fds(descriptors).unwrap();

    for name in ["descriptors.bin", "lenswork.v1.rs"] {
        let expected = fs::read(fresh.path().join(name)).unwrap();
        let committed = here.join("src/generated").join(name);
        if env::var_os("UPDATE_GENERATED").is_some() {
            fs::write(&committed, &expected).unwrap();
        }
        assert!(fs::read(committed).unwrap() == expected, "{name} is stale: run the tests with UPDATE_GENERATED=1");
    }
}
