//! Generates the log's messages, and the list of kinds, from `proto/log.proto`.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto/log.proto");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let schema = protox::compile(["log.proto"], ["proto"])?;
    fs::write(out.join("schema.bin"), schema.encode_to_vec())?;

    let messages = schema.file.iter().flat_map(|file| &file.message_type);
    let mut kinds = String::from("kinds! {\n");
    for field in messages.clone().filter(|message| message.name() == "Entry").flat_map(|entry| &entry.field) {
        let message = field.type_name().trim_start_matches(".isomer.log.");
        writeln!(kinds, "    {} {:?} {message}", field.number(), field.name())?;
    }
    kinds += "}\nbuilding_kinds! {\n";
    for message in messages.filter(|message| message.field.iter().any(|field| field.name() == "first_fresh_id")) {
        writeln!(kinds, "    {}", message.name())?;
    }
    fs::write(out.join("kinds.rs"), kinds + "}\n")?;

    prost_build::Config::new().compile_fds(schema)?;
    Ok(())
}
