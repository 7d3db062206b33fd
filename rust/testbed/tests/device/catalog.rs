use std::ffi::CString;

use agentgatt_testbed::ffi::*;
use agentgatt_testbed::*;
use serde_json::{Value, json};

fn list(host: &mut Host, method: &str) -> Value {
    host.ask(&request(1, method, json!({})))["result"].take()
}

fn catalog_hash(device: &Device) -> Value {
    serde_json::from_slice::<Value>(&device.meta()).unwrap()["catalog"].take()
}

/// A copy of `test.count` under another name.
fn tool(name: String, description: &str) -> *const agentgatt_def {
    let text = |text: &str| agentgatt_str {
        size: text.len(),
        data: CString::new(text).unwrap().into_raw(),
    };
    Box::into_raw(Box::new(agentgatt_def {
        key: text(&name),
        description: text(description),
        cell: Box::into_raw(Box::new(agentgatt_cell {
            opaque: Default::default(),
        })),
        ..unsafe { testbed_tools.read() }
    }))
}

#[test]
fn one_declaration_gives_the_schema_the_group_and_the_annotations() {
    let device = Device::default();
    let tools = list(&mut device.connect(0), "tools/list")["tools"].take();
    assert_eq!(
        tools[3],
        json!({
            "name": "test.kinds", "description": "Returns its arguments",
            "group": "test", "_meta": {"agentgatt/group": "test"},
            "annotations": {"destructiveHint": false, "idempotentHint": true},
            "inputSchema": {"type": "object", "required": ["level"], "additionalProperties": false, "properties": {
                "level": {"description": "Level (%)", "type": "integer", "minimum": -5, "maximum": 100},
                "id": {"description": "Named like the envelope's member", "type": "integer", "minimum": 0},
                "gain": {"description": "Gain", "type": "number", "minimum": -0.1, "maximum": 0.1},
                "on": {"description": "Power", "type": "boolean"},
                "name": {"description": "Label", "type": "string", "minLength": 1, "maxLength": 16},
                "method": {"description": "Mode", "type": "string", "enum": ["off", "low", "high"]},
                "blob": {"description": "Data", "type": "string", "contentEncoding": "base64", "maxLength": 8},
                "steps": {"description": "Steps", "type": "array", "maxItems": 3, "items": {"type": "integer", "minimum": 0, "maximum": 9}},
                "flags": {"description": "Flags", "type": "array", "maxItems": 3, "items": {"type": "boolean"}},
                "words": {"description": "Words", "type": "array", "maxItems": 2, "items": {"type": "string"}},
            }},
        })
    );
    assert_eq!(tools[2]["annotations"], json!({"destructiveHint": true}));
    assert_eq!(
        tools[4]["inputSchema"],
        json!({"type": "object", "required": ["pose"]})
    );
    let measure = &tools[5];
    assert_eq!(measure["description"], "Has a \"declared\"\nresult");
    assert_eq!([&measure["title"], &measure["group"]], ["Measure", "power"]);
    assert_eq!(measure["annotations"], json!({"readOnlyHint": true}));
    assert_eq!(measure["outputSchema"]["required"], json!(["volts"]));
}

#[test]
fn resources_and_prompts_are_listed_apart_from_tools() {
    let device = Device::default();
    let mut host = device.connect(0);
    assert_eq!(
        list(&mut host, "resources/list")["resources"],
        json!([{"uri": "test:///document", "name": "document", "description": "Some text", "mimeType": "text/plain"}])
    );
    assert_eq!(
        list(&mut host, "prompts/list")["prompts"],
        json!([{"name": "test.count", "description": "Named like a tool",
            "arguments": [{"name": "tag", "description": "Tells this call from others", "required": false}]}])
    );
}

#[test]
fn a_list_is_the_same_at_any_fragment_size_and_when_declared_in_cpp() {
    let lists = |defs, size| {
        let device = Device::start(Options {
            defs,
            ..Options::default()
        })
        .unwrap();
        let mut host = Host::new(&device, 0, size, 3);
        let lists =
            ["tools/list", "resources/list", "prompts/list"].map(|method| list(&mut host, method));
        (lists, catalog_hash(&device))
    };
    let expected = lists(table(&testbed_tools), 512);
    for size in (2..70).chain([244, 514]) {
        assert_eq!(lists(table(&testbed_tools), size), expected);
    }
    assert_eq!(lists(table(&testbed_cpp_tools), 20), expected);
    let guarded = lists(table(&testbed_guarded), 512);
    assert_eq!(lists(table(&testbed_cpp_guarded), 20), guarded);
}

#[test]
fn eight_hundred_tools_are_paged_and_each_is_found() {
    let names: Vec<_> = (0..800)
        .map(|index| format!("bank{}.tool{index}", index % 7))
        .collect();
    let defs = names
        .iter()
        .map(|name| tool(name.clone(), "One of many"))
        .collect();
    let device = Device::start(Options {
        defs,
        ..Options::default()
    })
    .unwrap();
    let mut host = device.connect(0);
    let (mut listed, mut pages, mut cursor) = (Vec::new(), 0, Value::Null);
    while pages == 0 || !cursor.is_null() {
        let id = "i".repeat(900);
        let page = host.ask(&request(id, "tools/list", json!({"cursor": cursor})))["result"].take();
        listed.extend(
            page["tools"]
                .as_array()
                .unwrap()
                .iter()
                .map(|tool| tool["name"].clone()),
        );
        (cursor, pages) = (page["nextCursor"].clone(), pages + 1);
    }
    assert_eq!(
        (listed, pages),
        (names.iter().map(|name| json!(name)).collect(), 4)
    );
    for (tag, name) in names.iter().enumerate() {
        assert_eq!(
            text_of(&host.ask(&call(1, name, json!({"tag": tag})))),
            format!("done {tag}")
        );
    }
    for cursor in [json!("800"), json!("-1"), json!("next"), json!(1)] {
        crate::assert_error(
            &host.ask(&request(1, "tools/list", json!({"cursor": cursor}))),
            -32602,
            "cursor",
        );
    }
}

#[test]
fn a_device_without_definitions_lists_none_and_finds_none() {
    let device = Device::start(Options {
        defs: vec![],
        ..Options::default()
    })
    .unwrap();
    let mut host = device.connect(0);
    assert_eq!(list(&mut host, "tools/list"), json!({"tools": []}));
    crate::assert_error(&host.ask(&call(1, "a", json!({}))), -32602, "Unknown tool");
}

#[test]
fn the_catalog_hash_follows_what_is_listed() {
    let hash = |description| {
        let defs = vec![tool("a".into(), description)];
        catalog_hash(
            &Device::start(Options {
                defs,
                ..Options::default()
            })
            .unwrap(),
        )
    };
    assert_eq!(hash("one"), hash("one"));
    assert_ne!(hash("one"), hash("two"));
}

#[test]
fn meta_names_the_device_and_its_limits_and_can_be_read_in_parts() {
    let device = Device::default();
    let whole = device.meta();
    assert_eq!(
        serde_json::from_slice::<Value>(&whole).unwrap(),
        json!({"protocol": "agentgatt", "version": "1.0", "name": "test \"bed\"",
            "maxMessageSize": 1024, "window": 1280, "asks": false, "dryRun": true, "catalog": catalog_hash(&device)})
    );
    for (index, expected) in whole.chunks(22).enumerate() {
        let mut part = [0; 22];
        assert_eq!(
            unsafe { agentgatt_meta(part.as_mut_ptr(), 22, index * 22) },
            whole.len()
        );
        assert_eq!(&part[..expected.len()], expected);
    }
}
