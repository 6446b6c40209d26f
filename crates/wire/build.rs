//! Generates Firestore's messages, and their JSON mapping, from the `.proto` files in Google's npm package.

use firebowl_npm_build::{BuildResult, install};
use prost::Message;
use protox::prost_reflect::prost_types::field_descriptor_proto::{Label, Type};
use protox::prost_reflect::prost_types::{FieldDescriptorProto, FileDescriptorSet};

/// Messages that are written by hand, so that values stay encoded on their way through.
const OWN: [(&str, &str); 3] = [
    (".google.firestore.v1.Value", "crate::Value"),
    (".google.firestore.v1.Document", "crate::Document"),
    (".google.protobuf.Timestamp", "crate::Timestamp"),
];

/// Messages that only the Enterprise edition's pipelines use, or that only `Value` contains.
const UNUSED: [&str; 7] = [
    "ExecutePipelineRequest",
    "ExecutePipelineResponse",
    "StructuredPipeline",
    "Pipeline",
    "Function",
    "ExplainStats",
    "MapValue",
];

fn main() -> BuildResult<()> {
    let packages = install(&std::env::current_dir()?.join("protos"))?.join("node_modules/@google-cloud");
    // The first has the newest service. The second has what that imports.
    let includes = ["firestore-api", "firestore"].map(|package| packages.join(package).join("build/protos"));
    let mut files = protox::Compiler::new(includes)?
        .include_imports(true)
        .open_file("google/firestore/v1/firestore.proto")?
        .file_descriptor_set();
    adjust(&mut files)?;

    let mut json = pbjson_build::Builder::new();
    json.register_descriptors(&files.encode_to_vec())?.exclude(OWN.map(|(name, _)| name));
    json.build(&[".google.firestore.v1", ".google.rpc"])?;

    let mut messages = prost_build::Config::new();
    messages.compile_well_known_types().extern_path(".google.protobuf", "::pbjson_types");
    for (name, rust_type) in OWN {
        messages.extern_path(name, rust_type);
    }
    Ok(messages.compile_fds(files)?)
}

fn adjust(files: &mut FileDescriptorSet) -> BuildResult<()> {
    for file in &mut files.file {
        file.service.clear();
        file.message_type.retain(|message| !UNUSED.contains(&message.name()));
        for message in
            file.message_type.iter_mut().filter(|message| OWN[0].0.ends_with(&format!(".{}", message.name())))
        {
            message.field.clear();
            message.oneof_decl.clear();
        }
    }

    // The client SDKs send `verify`, which the published files leave out.
    let mut messages = files.file.iter_mut().flat_map(|file| &mut file.message_type);
    let write = messages.find(|message| message.name() == "Write").ok_or("the protos have no Write message")?;
    write.field.push(FieldDescriptorProto {
        name: Some("verify".into()),
        number: Some(5),
        label: Some(Label::Optional.into()),
        r#type: Some(Type::String.into()),
        oneof_index: Some(0),
        ..FieldDescriptorProto::default()
    });
    Ok(())
}
