//! Lua, as a real program to work on.

/// Where Cargo has put the source of Lua.
pub fn lua_source() -> std::path::PathBuf {
    let cargo = std::process::Command::new(env!("CARGO"))
        .args(["metadata", "--format-version=1", "--filter-platform=host-tuple", "--locked"])
        .output();
    let metadata: serde_json::Value = serde_json::from_slice(&cargo.unwrap().stdout).unwrap();
    let lua = metadata["packages"].as_array().unwrap().iter().find(|it| it["name"] == "lua-src");
    std::path::Path::new(lua.unwrap()["manifest_path"].as_str().unwrap())
        .with_file_name("lua-5.4.9")
}
